#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/output.h"
#include "pipeline/background.h"

namespace stagekey {

// What an output shows.
enum class Layer {
  cut_out,    // The subject with transparency.
  composite,  // The subject over the background.
  fill,       // The cut-out's colour alone.
  key,        // Its alpha alone.
};

Content content_of(Layer layer);

struct Deliverable {
  Layer layer = Layer::cut_out;
  OutputOptions file;
};

// Turns each frame and its matte into every output of a job.
class Deliverables {
 public:
  // `keeps_hidden_colour` leaves the network's estimate in the fill where alpha is zero.
  Deliverables(const std::vector<Deliverable>& outputs, const std::string& background, const SourceInfo& info,
               bool keeps_hidden_colour);

  // Without a `composite`, one is made over the background.
  void write(const Frame& frame, const Matte& matte, Image composite = {});

  // Closes every output, and then throws the first failure if there was one.
  void close();
  void publish();

  std::vector<SinkReport> reports() const;

 private:
  struct Output {
    Layer layer;
    bool is_premultiplied;
    std::unique_ptr<Sink> sink;
  };

  SourceInfo info_;
  bool keeps_hidden_colour_;
  std::optional<Background> background_;
  std::vector<Output> outputs_;
  std::optional<double> start_seconds_;
};

}  // namespace stagekey
