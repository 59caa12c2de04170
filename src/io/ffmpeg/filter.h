#pragma once

extern "C" {
#include <libavfilter/avfilter.h>
}

#include <string>
#include <vector>

#include "io/ffmpeg/library.h"

namespace stagekey::av {

// A chain of FFmpeg's filters, for frames that are all like the one that it was made for.
class Filter {
 public:
  // A picture's pts may count anything. Sound's counts samples.
  Filter(const AVFrame& like, const std::string& chain);

  bool accepts(const AVFrame& frame) const;

  // The frames that are ready after this one, which is emptied. A null frame ends the stream.
  std::vector<FramePtr> process(AVFrame* frame);

 private:
  std::string source_;
  Owned<AVFilterGraph, avfilter_graph_free> graph_;
};

std::string name_of(const AVChannelLayout& layout);

}  // namespace stagekey::av
