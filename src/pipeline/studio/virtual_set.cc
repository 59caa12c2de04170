#include "pipeline/studio/virtual_set.h"

#include "base/error.h"
#include "io/file_names.h"
#include "io/set_file.h"
#include "render/built_in_set.h"

namespace stagekey {
namespace {

bool names_backdrop(const Studio& studio) { return !studio.set.empty() && !is_set_name(studio.set); }

std::optional<Background> open_backdrop(const Studio& studio, const std::string& background) {
  if (background == "blur")
    fail<UsageError>("a set cannot have --background blur; give a colour, a picture or a video");
  if (!names_backdrop(studio)) return background.empty() ? std::nullopt : std::make_optional<Background>(background);
  const std::string name = studio.set.string();
  if (!background.empty()) fail<UsageError>("the set {} is a backdrop, so --background would not be seen", name);
  if (!exists(studio.set) && !NumberedPath::parse(studio.set))
    fail("cannot load the set {}: there is no such file", name);
  try {
    return Background(absolute(studio.set).string());
  } catch (const Error& error) {
    fail("the set {} is not .gltf or .glb, and cannot be read as a backdrop: {}", name, error.what());
  }
}

std::shared_ptr<const Set> load_scene(const Studio& studio, const std::string& background) {
  if (is_set_name(studio.set)) return std::make_shared<Set>(read_set(studio.set, studio.animation));
  return studio.set.empty() && background.empty() ? std::make_shared<Set>(built_in_set()) : nullptr;
}

}  // namespace

VirtualSet::VirtualSet(const Studio& studio, const std::string& background, int threads,
                       std::shared_ptr<const Set> scene)
    : backdrop_(open_backdrop(studio, background)),
      compositor_(scene ? std::move(scene) : load_scene(studio, background), studio.quality, threads) {}

Image VirtualSet::composite(Matte& matte, const Camera& camera, double seconds, const Studio& studio) {
  if (studio.stage_box) matte = cutter_.cut(matte, camera, *studio.stage_box, studio.look.card_distance);
  Shot shot{camera, seconds};
  if (backdrop_) {
    const Image& picture = backdrop_->picture_at(seconds);
    shot.backdrop = {picture, studio.is_panorama.value_or(picture.size().width == 2 * picture.size().height)};
  }
  return compositor_.composite(matte, shot, studio.look);
}

}  // namespace stagekey
