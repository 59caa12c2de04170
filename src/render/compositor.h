#pragma once

#include <memory>
#include <optional>

#include "frame/camera.h"
#include "frame/frame.h"
#include "frame/set.h"
#include "render/look.h"

namespace stagekey {

// What is seen past the set.
struct Backdrop {
  Image picture;             // Empty for a plain sky. It is prepared again only when it is another image.
  bool is_panorama = false;  // Equirectangular, with its middle along +Y. Otherwise it fills the frame.
};

struct Shot {
  Camera camera;       // Its lens is the size of the matte.
  double seconds = 0;  // In the set's animation.
  Backdrop backdrop;
};

// `fine` has multisampling, soft shadows and sharper textures. `automatic` is fine on a GPU, and fast in software.
enum class SetQuality { automatic, fast, fine };

// Set, camera and matted subject to a picture. Any thread may use it, one at a time.
class Compositor {
 public:
  // `set` may be null, for a backdrop alone, which needs no OpenGL. 0 threads means one for each core.
  explicit Compositor(std::shared_ptr<const Set> set, SetQuality quality = SetQuality::automatic, int threads = 0);
  ~Compositor();
  Compositor(const Compositor&) = delete;
  Compositor& operator=(const Compositor&) = delete;

  // Opaque sRGB, in the matte's format.
  Image composite(const Matte& matte, const Shot& shot, const SetLook& look);

  // The set's own depth in the last composite.
  DepthMap set_depth() const;

  // The height of the set's floor at the stage origin, if it has one there.
  std::optional<double> floor(const Placement& placement);

  int64_t times_set_was_drawn() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace stagekey
