#include "io/ffmpeg/filter.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <array>
#include <utility>

#include "base/error.h"

namespace stagekey::av {
namespace {

std::string source_for(const AVFrame& frame) {
  if (frame.nb_samples > 0) {
    return text("abuffer=sample_rate={0}:time_base=1/{0}:sample_fmt={1}:channel_layout={2}", frame.sample_rate,
                frame.format, name_of(frame.ch_layout));
  }
  return text("buffer=video_size={}x{}:pix_fmt={}:colorspace={}:range={}:time_base=1/1", frame.width, frame.height,
              frame.format, static_cast<int>(frame.colorspace), static_cast<int>(frame.color_range));
}

}  // namespace

std::string name_of(const AVChannelLayout& layout) {
  std::array<char, 512> name{};
  av_channel_layout_describe(&layout, name.data(), name.size());
  return name.data();
}

Filter::Filter(const AVFrame& like, const std::string& chain)
    : source_(source_for(like)), graph_(allocated(avfilter_graph_alloc())) {
  const std::string graph = text("{},{},{}buffersink@exit", source_, chain, like.nb_samples > 0 ? "a" : "");
  check(avfilter_graph_parse_ptr(graph_.get(), graph.c_str(), nullptr, nullptr, nullptr), "set up " + chain);
  check(avfilter_graph_config(graph_.get(), nullptr), "set up " + chain);
}

bool Filter::accepts(const AVFrame& frame) const { return source_for(frame) == source_; }

std::vector<FramePtr> Filter::process(AVFrame* frame) {
  AVFilterContext* exit =
      avfilter_graph_get_filter(graph_.get(), source_.starts_with('a') ? "abuffersink@exit" : "buffersink@exit");
  check(av_buffersrc_add_frame(graph_->filters[0], frame), "filter");
  std::vector<FramePtr> ready;
  while (true) {
    FramePtr result = new_frame();
    const int status = av_buffersink_get_frame(exit, result.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return ready;
    check(status, "filter");
    ready.push_back(std::move(result));
  }
}

}  // namespace stagekey::av
