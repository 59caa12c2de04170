#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frame/image.h"
#include "network/model.h"

namespace stagekey {

enum class Device { automatic, cpu, cuda, reference };
enum class Precision { fast, exact };

struct EngineOptions {
  Device device = Device::automatic;
  Precision precision = Precision::fast;
  std::optional<Refiner> refiner;  // By default, the best that the weights have.
  std::string simd;                // One of simd_targets(). By default, the first.
};

struct StreamOptions {
  Size working;                 // The size that the network runs at.
  int threads = 0;              // By default, one for each core that the process may use.
  bool keeps_features = false;  // Lets Stream::read give every feature, at a cost in memory.
};

// How the network looks at one frame. To show it a window, pass crops of the frame and the output.
struct Look {
  // Working size over frame size. At exactly 1 the sizes must be equal, and no guided filter runs.
  double ratio = 1;
  // Multiplies what the network sees, clipping at white. The output keeps the frame's own exposure.
  float gain = 1;
  // Fades the network's colour estimate out as alpha nears 1, so that opaque pixels are exactly the frame's.
  bool keeps_opaque_colour = false;
  // Shrinks by exactly frame / working size. The published step, 1 / ratio, stretches the matte by up to a working
  // pixel toward the right and bottom when a side times the ratio is not whole.
  bool keeps_registration = false;
};

struct StageTime {
  std::string stage;  // "resize", "encoder", "decoder", "refiner" or "output"
  std::string step;
  double ms = 0;
};

// One video's way through the network. It owns the recurrent state and all working memory.
// Use it from one thread at a time; separate streams are independent.
class Stream {
 public:
  virtual ~Stream() = default;

  // `frame` is rgb8 or rgb16. `output` is rgba8, rgba16 or rgba_f32 of the same size, and gets straight alpha.
  virtual void process(ImageView frame, const Look& look, MutableImageView output) = 0;

  // Forgets the earlier frames.
  virtual void reset() = 0;

  // A feature of the last frame, as channels x height x width. The recurrent states, "state2" to "state16", are
  // always there. Other features of the network, "projection" and "refiner_a" need StreamOptions::keeps_features.
  virtual Tensor read(const std::string& feature) const = 0;

  // Replaces a recurrent state. The shape is the one that read() gives.
  virtual void write_state(const std::string& state, const Tensor& values) = 0;

  // Where the last frame's time went.
  virtual std::vector<StageTime> profile() const = 0;
};

// A model prepared for one device. It is immutable, and any number of streams share it and keep it alive.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::unique_ptr<Stream> open(const StreamOptions& options) const = 0;
  // Such as "cpu (AVX2, f32)".
  virtual std::string description() const = 0;
};

std::shared_ptr<const Engine> make_engine(Model model, const EngineOptions& options);

// The instruction sets that the CPU engine can use on this machine, best first.
std::vector<std::string> simd_targets();

// The published default: the longer side becomes at most 512.
double default_ratio(Size frame);

// floor(side * ratio), and at least 1. Throws unless 0 < ratio <= 1.
Size working_size(Size frame, double ratio);

}  // namespace stagekey
