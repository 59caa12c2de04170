#include "render/compositor.h"

#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "frame/convert.h"
#include "frame/opencv_view.h"
#include "frame/resize.h"
#include "render/backdrop.h"
#include "render/blend.h"
#include "render/gl/context.h"
#include "render/lens_warp.h"
#include "render/posed_set.h"
#include "render/projection.h"
#include "render/set_renderer.h"

namespace stagekey {

class Compositor::State {
 public:
  State(std::shared_ptr<const Set> set, SetQuality quality, int threads) : set_(std::move(set)), workers_(threads) {
    keep_opencv_on_calling_thread();
    if (!set_) return;
    const gl::Context::Current current(context_.emplace());
    static std::once_flag said;
    std::call_once(said, [&] { note(text("drawing with {}", context_->device_name())); });
    const bool is_fine = quality == SetQuality::automatic ? !context_->is_software() : quality == SetQuality::fine;
    renderer_.emplace(set_, is_fine, workers_);
  }

  Image composite(const Matte& matte, const Shot& shot, const SetLook& look) {
    const bool has_new_lens = !warp_ || warp_->lens() != shot.camera.lens;
    if (has_new_lens) warp_.emplace(shot.camera.lens);
    scenery_.rays = warp_->rays();
    scenery_.lens_to_stage = shot.camera.lens_to_stage();
    scenery_.floor = floor(look.placement);
    const bool has_new_set = renderer_ && (draw_set(shot, look) || has_new_lens);
    if (has_new_set) {
      set_view_ = warp_->bend(renderer_->layers());
      shows_backdrop_ = has_holes(set_view_.colour);
    }
    const bool has_new_backdrop = shows_backdrop_ && view_backdrop(shot, look);
    if (has_new_set || has_new_backdrop) {
      scenery_.layers = set_view_;
      if (shows_backdrop_) {
        scenery_.layers.colour = set_ ? fill_holes(set_view_.colour, backdrop_view_, workers_) : backdrop_view_;
      }
      scenery_.glow = glow_of(scenery_.layers.colour);
    }
    return blend(matte, scenery_, look, workers_);
  }

  std::optional<double> floor(const Placement& placement) {
    if (set_ && placement != floor_placement_) floor_ = find_floor(*set_, placement.matrix());
    floor_placement_ = placement;
    return floor_;
  }

  const SetLayers& set_view() const { return set_view_; }
  int64_t draws() const { return draws_; }

 private:
  // All that the backdrop's picture in the frame depends on.
  struct BackdropState {
    const uint8_t* pixels = nullptr;
    Lens lens;
    std::optional<glm::dquat> turn;  // For a panorama.
    double exposure = 0;
    bool operator==(const BackdropState&) const = default;
  };

  bool draw_set(const Shot& shot, const SetLook& look) {
    const gl::Context::Current current(*context_);
    const bool drew = renderer_->draw({shot.camera.pose, warp_->pinhole()}, look, floor_.value_or(0), shot.seconds);
    draws_ += drew;
    return drew;
  }

  // Says whether the view has changed.
  bool view_backdrop(const Shot& shot, const SetLook& look) {
    const Backdrop& backdrop = shot.backdrop.picture.empty() ? sky_ : shot.backdrop;
    BackdropState state{backdrop.picture.view().data, shot.camera.lens, std::nullopt, look.lighting.exposure};
    if (backdrop.is_panorama) {
      state.turn =
          glm::conjugate(to_rotation(look.placement.rotation) * kFromYUp.rotation) * scenery_.lens_to_stage.rotation;
    }
    if (state == backdrop_state_) return false;
    if (state.pixels != backdrop_state_.pixels) {
      backdrop_source_ = backdrop.picture;
      backdrop_rgba_ = convert(backdrop.picture, PixelFormat::rgba8);
    }
    backdrop_state_ = state;
    const cv::Mat4b view =
        state.turn ? view_panorama(as_mat(backdrop_rgba_), warp_->rays(), glm::mat3_cast(*state.turn), workers_)
                   : cv::Mat4b(as_mat(fill(backdrop_rgba_, state.lens.size)).clone());
    backdrop_view_ = expose(view, state.exposure);
    return true;
  }

  std::shared_ptr<const Set> set_;
  Workers workers_;
  std::optional<gl::Context> context_;
  // It is destroyed with no context current. Its deletions then do nothing, and its objects go with the context.
  std::optional<SetRenderer> renderer_;
  int64_t draws_ = 0;
  std::optional<Placement> floor_placement_;
  std::optional<double> floor_;
  std::optional<LensWarp> warp_;
  SetLayers set_view_;

  Backdrop sky_{default_sky(), true};
  bool shows_backdrop_ = true;
  BackdropState backdrop_state_;
  Image backdrop_source_;  // Holding it keeps its address from being used for another.
  Image backdrop_rgba_;
  cv::Mat4b backdrop_view_;
  Scenery scenery_;
};

Compositor::Compositor(std::shared_ptr<const Set> set, SetQuality quality, int threads)
    : state_(std::make_unique<State>(std::move(set), quality, threads)) {}

Compositor::~Compositor() = default;

Image Compositor::composite(const Matte& matte, const Shot& shot, const SetLook& look) {
  return state_->composite(matte, shot, look);
}

DepthMap Compositor::set_depth() const {
  const cv::Mat1f& stored = state_->set_view().depth;
  DepthMap depth{Image({stored.cols, stored.rows}, PixelFormat::grey16)};
  const float scale = kNearMetres / depth.metres_per_count;
  cv::Mat(scale / cv::max(stored, scale / 65535)).convertTo(as_mat(depth.counts), CV_16U);
  as_mat(depth.counts).setTo(0, stored == 0);
  return depth;
}

std::optional<double> Compositor::floor(const Placement& placement) { return state_->floor(placement); }
int64_t Compositor::times_set_was_drawn() const { return state_->draws(); }

}  // namespace stagekey
