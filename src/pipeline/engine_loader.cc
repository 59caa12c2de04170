#include "pipeline/engine_loader.h"

#include <utility>

#include "io/model_store.h"
#include "network/weights_file.h"

namespace stagekey {

EngineLoader::EngineLoader(NetworkOptions options, DownloadProgress progress)
    : options_(std::move(options)), progress_(std::move(progress)) {}

EngineLoader::EngineLoader(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {}

const std::shared_ptr<const Engine>& EngineLoader::get() {
  if (!engine_) engine_ = make_engine(load_model(find_model(options_.model, progress_)), options_.engine);
  return engine_;
}

}  // namespace stagekey
