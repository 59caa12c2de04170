#include "engine/reference/reference_engine.h"

#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "base/stopwatch.h"
#include "engine/contract.h"
#include "engine/reference/operations.h"
#include "engine/resize_tap.h"

namespace stagekey::reference {
namespace {

template <class Channel>
Map read_pixels(ImageView frame) {
  return generate(3, frame.size, [&](int channel, int y, int x) {
    return static_cast<float>(frame.row<Channel>(y)[3 * x + channel]) / std::numeric_limits<Channel>::max();
  });
}

template <class Channel>
void write_pixels(const Map& rgba, MutableImageView output) {
  for (int y = 0; y < output.size.height; ++y) {
    for (int i = 0; i < 4 * output.size.width; ++i) {
      float value = std::clamp(rgba.at(i % 4, y, i / 4), 0.0F, 1.0F);
      if constexpr (std::is_integral_v<Channel>) value = std::nearbyint(value * std::numeric_limits<Channel>::max());
      output.row<Channel>(y)[i] = static_cast<Channel>(value);
    }
  }
}

Map brighten(Map rgb, float gain) {
  return apply(std::move(rgb), [&](float value) { return std::min(value * gain, 1.0F); });
}

Map with_grey(const Map& rgb) {
  const Map sum = slice(rgb, 0, 1) + slice(rgb, 1, 1) + slice(rgb, 2, 1);
  return concatenate(rgb, apply(sum, [](float value) { return value / 3; }));
}

Map add_residual(const Map& frame, const Map& estimate, const Look& look) {
  return generate(4, frame.size, [&](int channel, int y, int x) {
    const float alpha = estimate.at(3, y, x);
    if (channel == 3) return alpha;
    const float weight =
        look.keeps_opaque_colour ? std::clamp((kOpaqueAlpha - alpha) * kOpaqueFadeSlope, 0.0F, 1.0F) : 1;
    return frame.at(channel, y, x) + estimate.at(channel, y, x) * weight / look.gain;
  });
}

class ReferenceStream final : public Stream {
 public:
  ReferenceStream(std::shared_ptr<const Model> model, Size working) : model_(std::move(model)), working_(working) {
    reset();
  }

  void process(ImageView frame, const Look& look, MutableImageView output) override {
    check_frame(frame, look, output, working_);
    times_.clear();
    stopwatch_ = {};
    const Network& network = model_->network;
    const Map full = frame.format == PixelFormat::rgb8 ? read_pixels<uint8_t>(frame) : read_pixels<uint16_t>(frame);
    const Map small = resize(full, working_, shrink_step(look, frame.size.width, working_.width),
                             shrink_step(look, frame.size.height, working_.height));
    feature(network.images[0]) = brighten(small, look.gain);
    for (int level = 1; level < kImageLevels; ++level) {
      feature(network.images.at(level)) = average_2x2(feature(network.images.at(level - 1)));
    }
    lap("resize", "resize");

    for (const Operation& operation : network.operations) {
      std::visit(
          [&](const auto& op) {
            feature(op.output) = run(op);
            lap(stage_of(network, op.output), network.feature(op.output).name);
          },
          operation);
    }

    const Map& hidden = feature(network.head.hidden);
    features_["seg_logit"] = conv(network.head.segmentation, hidden);
    Map estimate = features_["projection"] = conv(network.head.matte, hidden);
    if (look.ratio != 1) estimate = refine(estimate, with_grey(brighten(full, look.gain)));
    lap("refiner", "refiner");

    const Map rgba = add_residual(full, estimate, look);
    if (output.format == PixelFormat::rgba8) write_pixels<uint8_t>(rgba, output);
    if (output.format == PixelFormat::rgba16) write_pixels<uint16_t>(rgba, output);
    if (output.format == PixelFormat::rgba_f32) write_pixels<float>(rgba, output);
    lap("output", "output");
  }

  void reset() override {
    for (const Operation& operation : model_->network.operations) {
      if (const auto* step = std::get_if<RecurrentStep>(&operation)) {
        const Feature& state = model_->network.feature(step->state);
        feature(step->state) = Map(state.channels, size_at_level(working_, state.level));
      }
    }
  }

  Tensor read(const std::string& name) const override {
    const auto found = features_.find(name);
    if (found == features_.end()) fail_unknown_feature(name);
    const Map& map = found->second;
    return {{map.channels, map.size.height, map.size.width}, map.values};
  }

  void write_state(const std::string& state, const Tensor& values) override {
    check_state(model_->network, working_, state, values);
    features_.at(state).values = values.values;
  }

  std::vector<StageTime> profile() const override { return times_; }

 private:
  Map& feature(FeatureId id) { return features_[model_->network.feature(id).name]; }

  void lap(const char* stage, const std::string& step) {
    times_.push_back({stage, step, std::exchange(stopwatch_, {}).elapsed_ms()});
  }

  Map conv(const Conv& layer, const Map& input) const {
    return activate(convolve(input, layer, model_->fold(layer)), layer.activation);
  }

  Map run(const Convolve& op) {
    Map x = feature(op.input);
    if (const auto& norm = op.normalisation) {
      x = generate(x.channels, x.size, [&](int channel, int row, int column) {
        return (x.at(channel, row, column) - norm->mean.at(channel)) / norm->deviation.at(channel);
      });
    }
    x = convolve(x, op.conv, model_->fold(op.conv));
    return activate(op.shortcut ? x + feature(*op.shortcut) : x, op.conv.activation);
  }

  Map run(const MaxPool& op) { return max_pool(feature(op.input)); }

  Map run(const InvertedResidual& op) {
    const Map& input = feature(op.input);
    Map x = conv(op.depthwise, op.expand ? conv(*op.expand, input) : input);
    if (!op.excite.empty()) {
      Map scales = frame_mean(x);
      for (const Conv& layer : op.excite) scales = conv(layer, scales);
      x = scale_channels(x, scales);
    }
    x = conv(op.project, x);
    return op.adds_input ? x + input : x;
  }

  Map run(const GatedPooling& op) {
    const Map& input = feature(op.input);
    return scale_channels(conv(op.features, input), conv(op.gate, frame_mean(input)));
  }

  Map run(const Merge& op) {
    Map x = resize(feature(op.coarse), feature(op.skips.front()).size, 0.5F, 0.5F);
    for (const FeatureId skip : op.skips) x = concatenate(std::move(x), feature(skip));
    return conv(op.conv, x);
  }

  Map run(const RecurrentStep& op) {
    Map& state = feature(op.state);
    const int half = state.channels;
    const Map x = slice(feature(op.input), half, half);
    const Map gates = conv(op.gates, concatenate(x, state));
    const Map candidate = conv(op.candidate, concatenate(x, slice(gates, 0, half) * state));
    state = state + slice(gates, half, half) * (candidate - state);
    return concatenate(slice(feature(op.input), 0, half), state);
  }

  // The guided filter: fits y = slope * x + offset around each working pixel, and applies that to the full frame.
  Map refine(const Map& y, const Map& guide) {
    const Head& head = model_->network.head;
    const FoldedConv window = model_->guide_window();
    const auto box = [&](const Map& map) { return convolve(map, head.box, window); };
    const Map x = with_grey(feature(model_->network.images[0]));
    const Map mean_x = box(x);
    const Map mean_y = box(y);
    const Map covariance = box(x * y) - mean_x * mean_y;
    const Map variance = box(x * x) - mean_x * mean_x;
    Map& slope = features_["refiner_a"];
    if (model_->refiner == Refiner::deep) {
      slope = concatenate(concatenate(covariance, variance), feature(head.hidden));
      for (const Conv& layer : head.slope) slope = conv(layer, slope);
    } else {
      slope = covariance / apply(variance, [](float value) { return value + kFastFilterEpsilon; });
    }
    const auto enlarge = [&](const Map& map) {
      return resize(map, guide.size, resize_step(working_.width, guide.size.width),
                    resize_step(working_.height, guide.size.height));
    };
    return enlarge(slope) * guide + enlarge(mean_y - slope * mean_x);
  }

  std::shared_ptr<const Model> model_;
  Size working_;
  std::map<std::string, Map> features_;
  std::vector<StageTime> times_;
  Stopwatch stopwatch_;
};

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(Model model) : model_(std::make_shared<const Model>(std::move(model))) {}

  std::unique_ptr<Stream> open(const StreamOptions& options) const override {
    check_stream_options(options);
    return std::make_unique<ReferenceStream>(model_, options.working);
  }

  std::string description() const override { return "reference (f32)"; }

 private:
  std::shared_ptr<const Model> model_;
};

}  // namespace

std::shared_ptr<const Engine> make_engine(Model model) { return std::make_shared<ReferenceEngine>(std::move(model)); }

}  // namespace stagekey::reference
