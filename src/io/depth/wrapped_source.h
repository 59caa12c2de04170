#pragma once

#include <memory>
#include <utility>

#include "frame/source.h"

namespace stagekey {

// A source that adds something to the frames of another.
class WrappedSource : public Source {
 public:
  explicit WrappedSource(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  SourceInfo info() const override { return inner_->info(); }
  void select(const FrameRange& range) override { inner_->select(range); }

 protected:
  std::unique_ptr<Source> inner_;
};

}  // namespace stagekey
