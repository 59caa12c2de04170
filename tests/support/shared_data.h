#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace stagekey::test {

// A path in the folder of weights, golden outputs and footage, which is not part of the project.
// STAGEKEY_TEST_DATA names that folder.
std::filesystem::path shared_path(const std::filesystem::path& relative);

}  // namespace stagekey::test

// Ends a test whose outside data is absent: as skipped, or in CI as failed.
#define REQUIRE_SHARED(relative)                                                      \
  if (!std::filesystem::exists(::stagekey::test::shared_path(relative))) {            \
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs the test data " << (relative); \
    GTEST_SKIP() << "needs the test data " << (relative);                             \
  }
