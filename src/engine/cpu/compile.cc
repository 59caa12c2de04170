#include "engine/cpu/compile.h"

#include <algorithm>
#include <utility>

#include "engine/contract.h"
#include "engine/cpu/weight_packer.h"

namespace stagekey::cpu {
namespace {

// Winograd makes weights four times larger. Beyond this many inputs x outputs, fetching them costs more than it saves,
// and sooner where the alternative is a bf16 product.
constexpr int kMaxWinogradF32 = 256 * 256;
constexpr int kMaxWinogradBf16 = 128 * 128;

Planes operator+(Planes first, const Planes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Compiler {
 public:
  Compiler(const Model& model, int lanes, Arithmetic arithmetic)
      : model_(model),
        network_(model.network),
        arithmetic_(arithmetic),
        program_{.lanes = lanes},
        packer_(lanes, program_.weight_memory) {}

  Program compile() && {
    read_frame();
    for (const Operation& operation : network_.operations) {
      std::visit(
          [&](const auto& op) {
            stage_ = stage_of(network_, op.output);
            feature(op.output) = lower(op);
          },
          operation);
    }
    head();
    return std::move(program_);
  }

 private:
  using Kind = WinogradOutput::Kind;

  Planes& feature(FeatureId id) { return program_.features[network_.feature(id).name]; }
  int now() const { return static_cast<int>(program_.instructions.size()); }
  static SlotId slot_of(const Planes& planes) { return planes.front().slot; }

  Planes channels_of(SlotId slot, int begin, int end) const {
    Planes planes;
    while (begin < end) {
      const int depth = std::min(end - begin, program_.lanes - begin % program_.lanes);
      planes.push_back({slot, begin, depth});
      begin += depth;
    }
    return planes;
  }

  // A slot that the next instruction writes.
  Planes create(SlotKind kind, int channels, int level) {
    program_.slots.push_back({kind, divide_up(channels, program_.lanes), level, now(), now()});
    return channels_of(static_cast<SlotId>(program_.slots.size()) - 1, 0, channels);
  }

  Planes create(FeatureId id, SlotKind kind = SlotKind::feature) {
    return create(kind, network_.feature(id).channels, network_.feature(id).level);
  }

  // Planes that the next instruction reads.
  Planes use(const Planes& planes) {
    for (const Plane& plane : planes) program_.slots.at(plane.slot).last_use = now();
    return planes;
  }

  SlotId use_slot(const Planes& planes) { return slot_of(use(planes)); }

  void emit(const std::string& name, Kernel kernel) {
    program_.instructions.push_back({stage_, name, std::move(kernel)});
  }

  // `extras` brings the optional parts.
  Planes direct(const Conv& conv, const Planes& input, DirectConv extras = {}) {
    const Slot source = program_.slots.at(slot_of(input));
    Planes output = create(source.kind == SlotKind::point ? SlotKind::point : SlotKind::feature, conv.out,
                           source.level + conv.stride - 1);
    extras.conv = conv;
    extras.input = use(input);
    extras.output = slot_of(output);
    extras.weights = packer_.direct(model_.fold(conv), input, output,
                                    source.kind == SlotKind::image ? Arithmetic::f32 : arithmetic_);
    emit(conv.name, std::move(extras));
    return output;
  }

  void winograd(const Conv& conv, const Planes& coarse, const Planes& input, std::vector<WinogradOutput> outputs) {
    Planes layout;
    for (const WinogradOutput& output : outputs) layout.push_back(output.plane);
    emit(conv.name, WinogradConv{use(coarse), use(input), std::move(outputs),
                                 packer_.winograd(model_.fold(conv), coarse + input, layout)});
  }

  std::vector<WinogradOutput> into(const Planes& planes, Kind kind, const Planes& operands) {
    std::vector<WinogradOutput> outputs;
    outputs.reserve(planes.size());
    use(operands);
    for (size_t i = 0; i < planes.size(); ++i) outputs.push_back({kind, planes[i], operands[i]});
    return outputs;
  }

  Planes winograd_relu(const Conv& conv, const Planes& coarse, const Planes& input, FeatureId id) {
    Planes output = create(id);
    winograd(conv, coarse, input, into(output, Kind::relu, output));
    return output;
  }

  Planes average(const std::string& name, const Planes& input, int channels) {
    Planes output = create(SlotKind::point, channels, 0);
    emit(name + " mean", Average{use_slot(input), slot_of(output)});
    return output;
  }

  void read_frame() {
    ReadFrame read;
    for (int level = 0; level < kImageLevels; ++level) {
      const FeatureId id = network_.images.at(level);
      read.images.at(level) = slot_of(feature(id) = create(id, SlotKind::image));
    }
    stage_ = "resize";
    emit("resize", read);
  }

  Planes lower(const Convolve& op) {
    const Conv& conv = op.conv;
    if (conv.kernel == 3 && conv.stride == 1 && conv.dilation == 1 && conv.activation == Activation::relu &&
        !op.shortcut && !op.normalisation &&
        conv.in * conv.out <= (arithmetic_ == Arithmetic::f32 ? kMaxWinogradF32 : kMaxWinogradBf16)) {
      return winograd_relu(conv, {}, feature(op.input), op.output);
    }
    DirectConv extras{.normalisation = op.normalisation};
    if (op.shortcut) extras.shortcut = use_slot(feature(*op.shortcut));
    return direct(conv, feature(op.input), extras);
  }

  Planes lower(const MaxPool& op) {
    Planes output = create(op.output);
    emit(network_.feature(op.output).name, Pool{use_slot(feature(op.input)), slot_of(output)});
    return output;
  }

  Planes lower(const InvertedResidual& op) {
    const int channels = op.depthwise.out;
    const int level = network_.feature(op.output).level;
    const Planes filtered = create(SlotKind::feature, channels, level);
    const Planes sums = op.excite.empty() ? Planes{} : create(SlotKind::row_sums, channels, level);
    ExpandDepthwise widen{.depthwise = op.depthwise, .input = use(feature(op.input)), .output = slot_of(filtered)};
    if (op.expand) widen.expand = packer_.direct(model_.fold(*op.expand), widen.input, filtered, arithmetic_);
    widen.taps = packer_.depthwise(model_.fold(op.depthwise));
    if (!sums.empty()) widen.row_sums = slot_of(sums);
    emit(op.depthwise.name, widen);

    DirectConv extras;
    if (!sums.empty()) {
      Planes scales = average(op.depthwise.name, sums, channels);
      for (const Conv& layer : op.excite) scales = direct(layer, scales);
      extras.input_scale = use_slot(scales);
    }
    if (op.adds_input) extras.shortcut = use_slot(feature(op.input));
    return direct(op.project, filtered, extras);
  }

  Planes lower(const GatedPooling& op) {
    const Planes gate = direct(op.gate, average(op.gate.name, feature(op.input), op.gate.in));
    return direct(op.features, feature(op.input), {.output_scale = use_slot(gate)});
  }

  Planes lower(const Merge& op) {
    Planes skips;
    for (const FeatureId skip : op.skips) skips = skips + feature(skip);
    return winograd_relu(op.conv, feature(op.coarse), skips, op.output);
  }

  Planes lower(const RecurrentStep& op) {
    const int half = op.candidate.out;
    const SlotId input = slot_of(feature(op.input));
    const Planes x = channels_of(input, half, 2 * half);
    const Planes state = feature(op.state) = create(op.state, SlotKind::state);
    const Planes reset_state = create(op.state);
    const Planes update = create(op.state);
    std::vector<WinogradOutput> gates = into(reset_state, Kind::gated, state);
    std::ranges::copy(into(update, Kind::gate, update), std::back_inserter(gates));
    winograd(op.gates, {}, x + state, gates);
    // In place: this convolution reads the reset state, not the state.
    winograd(op.candidate, {}, x + reset_state, into(state, Kind::next_state, update));
    return channels_of(input, 0, half) + state;
  }

  void head() {
    const Head& head = network_.head;
    stage_ = "refiner";
    for (const auto& [name, conv] : {std::pair{"projection", head.matte}, {"seg_logit", head.segmentation}}) {
      program_.features[name] = direct(conv, feature(head.hidden));
      program_.instructions.back().for_inspection = true;
    }
    const SlotId coefficients = slot_of(create(SlotKind::coefficients, 1, 0));
    program_.features["refiner_a"] = {{coefficients, 0, kCoefficients / 2}};
    FitGuide fit{use_slot(feature(network_.images[0])), use_slot(feature(head.hidden)), coefficients,
                 packer_.mixer(model_.fold(head.matte)), packer_.copy(model_.guide_window().weights)};
    if (model_.refiner == Refiner::deep) {
      std::ranges::transform(head.slope, fit.slope.emplace().begin(),
                             [&](const Conv& layer) { return packer_.mixer(model_.fold(layer)); });
    }
    emit("refiner", fit);
    stage_ = "output";
    emit("output", WriteOutput{use_slot({{coefficients}})});
  }

  const Model& model_;
  const Network& network_;
  Arithmetic arithmetic_;
  Program program_;
  WeightPacker packer_;
  const char* stage_ = "";
};

}  // namespace

Program compile(const Model& model, int lanes, Arithmetic arithmetic) {
  return Compiler(model, lanes, arithmetic).compile();
}

}  // namespace stagekey::cpu
