#pragma once

#include <gmock/gmock.h>

#include "base/error.h"

// The statement fails with a message that contains `text`.
#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<::stagekey::Error>(::testing::HasSubstr(text)))
