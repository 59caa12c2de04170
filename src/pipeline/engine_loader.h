#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"
#include "io/download.h"

namespace stagekey {

struct NetworkOptions {
  std::string model;  // A name or a file, as locate_model takes it.
  EngineOptions engine;
};

// Finds, reads and prepares the model when it is first wanted, so that a job with a bad input downloads nothing.
class EngineLoader {
 public:
  EngineLoader(NetworkOptions options, DownloadProgress progress);
  // One that is ready.
  explicit EngineLoader(std::shared_ptr<const Engine> engine);

  const std::shared_ptr<const Engine>& get();

 private:
  NetworkOptions options_;
  DownloadProgress progress_;
  std::shared_ptr<const Engine> engine_;
};

}  // namespace stagekey
