#include "pipeline/deliverables.h"

#include <exception>

#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/display.h"

namespace stagekey {

Content content_of(Layer layer) {
  if (layer == Layer::cut_out) return Content::cut_out;
  return layer == Layer::key ? Content::key : Content::picture;
}

Deliverables::Deliverables(const std::vector<Deliverable>& outputs, const std::string& background,
                           const SourceInfo& info, bool keeps_hidden_colour)
    : info_(info), keeps_hidden_colour_(keeps_hidden_colour) {
  if (!background.empty()) background_.emplace(background);
  for (const Deliverable& output : outputs)
    outputs_.push_back({output.layer, codec_of(output.file) == Codec::exr, open_output(output.file, info)});
}

void Deliverables::write(const Frame& frame, const Matte& matte, Image composite) {
  // A piece of a clip has the background that the whole clip has there.
  if (!start_seconds_) start_seconds_ = frame.seconds - static_cast<double>(frame.index) / info_.frame_rate.value();
  const Image cut_out = restore_original(frame, matte.rgba);
  Image flattened;
  for (const auto& [layer, is_premultiplied, sink] : outputs_) {
    Frame picture = frame;
    picture.original = {};
    picture.depth = matte.depth;
    if (layer == Layer::key) {
      picture.colour = alpha_of(cut_out.view(), integer_format(1, is_deep(cut_out.format())));
      picture.tags = {};
      picture.samples.reset();
    } else if (layer == Layer::composite) {
      if (composite.empty())
        composite = background_->put_behind(cut_out, frame, frame.seconds - *start_seconds_, info_.pixel_aspect);
      picture.colour = composite;
    } else if (layer == Layer::fill ? keeps_hidden_colour_ : is_premultiplied) {
      picture.colour = cut_out;
    } else {
      if (flattened.empty()) flattened = flatten_transparent(cut_out.view());
      picture.colour = flattened;
    }
    sink->write(picture);
  }
}

void Deliverables::close() {
  std::exception_ptr failure;
  for (const Output& output : outputs_) {
    try {
      output.sink->close();
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Deliverables::publish() {
  for (const Output& output : outputs_) output.sink->publish();
}

std::vector<SinkReport> Deliverables::reports() const {
  std::vector<SinkReport> reports;
  reports.reserve(outputs_.size());
  for (const Output& output : outputs_) reports.push_back(output.sink->report());
  return reports;
}

}  // namespace stagekey
