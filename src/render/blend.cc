#include "render/blend.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "frame/opencv_view.h"
#include "render/light.h"
#include "render/projection.h"
#include "render/subject.h"

namespace stagekey {
namespace {

// Noise in depth, or a card too far off, would otherwise sink the feet into the floor or a rug.
constexpr float kFootClearance = 0.04F;
// What is this far above the floor is furniture, and takes no contact shadow.
constexpr float kFurnitureHeight = 0.1F;

template <class Value>
Value bilinear(const cv::Mat_<Value>& map, glm::vec2 place) {
  place = glm::clamp(place, glm::vec2(0), glm::vec2(map.cols - 1, map.rows - 1));
  const glm::ivec2 low(place);
  const glm::ivec2 high = glm::min(low + 1, glm::ivec2(map.cols - 1, map.rows - 1));
  const glm::vec2 share = place - glm::vec2(low);
  const auto across = [&](int y) { return map(y, low.x) * (1 - share.x) + map(y, high.x) * share.x; };
  return across(low.y) * (1 - share.y) + across(high.y) * share.y;
}

class Blender {
 public:
  Blender(const Matte& matte, const Scenery& scenery, const SetLook& look)
      : set_(scenery.layers),
        scenery_(scenery),
        look_(look),
        survey_(
            survey_subject(matte, scenery.lens_to_stage, scenery.rays, look.card_distance, scenery.floor.value_or(0))),
        eye_(scenery.lens_to_stage.position - glm::dvec3(0, 0, scenery.floor.value_or(0))),
        turn_(glm::mat3_cast(scenery.lens_to_stage.rotation)) {
    if (!matte.depth || set_.depth.empty()) return;
    cv::resize(as_mat(matte.depth->counts), counts_, set_.depth.size());
    metres_per_count_ = matte.depth->metres_per_count;
  }

  template <class Channel>
  void blend_row(int y, const Channel* subject, Channel* result) const {
    const int width = set_.colour.cols;
    const uint8_t* behind = set_.colour.ptr(y);
    for (int i = 0; i < 4 * width; ++i) result[i] = rescale<Channel>(behind[i]);
    if (look_.contact_shadow > 0 && !survey_.shadow.shade.empty() && eye_.z > 0) shade_floor(y, subject, result);
    for (int x = 0; x < width; ++x) {
      if (subject[4 * x + 3] != 0) blend_pixel(x, y, subject + 4 * x, result + 4 * x);
    }
  }

 private:
  // On the stage, for each metre along the optical axis.
  glm::vec3 direction(int x, int y) const {
    return turn_ * glm::vec3(scenery_.rays(y, x)[0], scenery_.rays(y, x)[1], 1);
  }

  // The depth, as the set's is stored, at which a ray comes down to a height above the floor.
  float depth_at_height(const glm::vec3& way, float height) const {
    return eye_.z > height ? kNearMetres * -way.z / (eye_.z - height) : 0;
  }

  float shade_at(int x, int y) const {
    const glm::vec3 way = direction(x, y);
    if (way.z >= 0 || (!set_.depth.empty() && set_.depth(y, x) > depth_at_height(way, kFurnitureHeight))) return 0;
    return bilinear(survey_.shadow.shade, shadow_place(way));
  }

  // The map's rim has no shade, so places beyond it may be clamped.
  glm::vec2 shadow_place(const glm::vec3& way) const {
    return glm::vec2(eye_ - way * (eye_.z / std::min(way.z, -1e-6F))) / FloorShadow::kCellMetres -
           survey_.shadow.corner - 0.5F;
  }

  template <class Channel>
  void shade_floor(int y, const Channel* subject, Channel* result) const {
    constexpr int kRun = 16;
    const int width = set_.colour.cols;
    const glm::vec2 map_size(survey_.shadow.shade.cols, survey_.shadow.shade.rows);
    for (int start = 0; start < width; start += kRun) {
      const int last = std::min(start + kRun, width) - 1;
      const glm::vec2 from = shadow_place(direction(start, y));
      const glm::vec2 to = shadow_place(direction(last, y));
      if (glm::any(glm::lessThan(glm::max(from, to), glm::vec2(0))) ||
          glm::any(glm::greaterThan(glm::min(from, to), map_size)))
        continue;
      for (int x = start; x <= last; ++x) {
        // An opaque subject hides the floor.
        const float shade = subject[4 * x + 3] == kFull<Channel> ? 0 : shade_at(x, y) * look_.contact_shadow;
        if (shade > 0.002F) tables_.encode(tables_.decode(result + 4 * x) * (1 - shade), result + 4 * x);
      }
    }
  }

  float subject_depth(int x, int y) const {
    const uint16_t count = counts_.empty() ? 0 : counts_(y, x);
    const float depth =
        kNearMetres / (count != 0 ? count * metres_per_count_ : static_cast<float>(look_.card_distance));
    return scenery_.floor ? std::max(depth, depth_at_height(direction(x, y), kFootClearance)) : depth;
  }

  // The premultiplied colour and the coverage of what is nearer than `depth`, over a pixel and its neighbours.
  glm::vec4 occluder(int x, int y, float depth) const {
    const auto clamped = [&](glm::ivec2 place) {
      return cv::Point(std::clamp(place.x, 0, set_.depth.cols - 1), std::clamp(place.y, 0, set_.depth.rows - 1));
    };
    float coverage = 0;
    glm::ivec2 inwards(0);
    cv::Point source;
    for (const glm::ivec2 step :
         {glm::ivec2(-1, 0), glm::ivec2(1, 0), glm::ivec2(0, -1), glm::ivec2(0, 1), glm::ivec2(0)}) {
      const cv::Point place = clamped(glm::ivec2(x, y) + step);
      if (set_.depth(place) <= depth) continue;
      coverage += step == glm::ivec2(0) ? 0.375F : 0.15625F;
      inwards += step;
      source = place;
    }
    if (coverage == 0) return glm::vec4(0);
    // An antialiased edge holds some of what is behind the subject, so the colour is taken from just inside it.
    const cv::Point inside = clamped(glm::ivec2(source.x, source.y) + inwards);
    return glm::vec4(tables_.decode(set_.colour(set_.depth(inside) > depth ? inside : source).val), 1) * coverage;
  }

  bool may_be_hidden(int x, int y, float depth) const {
    const float* row = set_.depth[y];
    return std::max({row[std::max(x - 1, 0)], row[x], row[std::min(x + 1, set_.depth.cols - 1)],
                     set_.depth(std::max(y - 1, 0), x), set_.depth(std::min(y + 1, set_.depth.rows - 1), x)}) > depth;
  }

  template <class Channel>
  void blend_pixel(int x, int y, const Channel* subject, Channel* result) const {
    const float depth = set_.depth.empty() ? 0 : subject_depth(x, y);
    const bool is_behind_set = depth > 0 && may_be_hidden(x, y, depth);
    const bool is_behind_glass = !set_.glass_depth.empty() && set_.glass_depth(y, x) > depth;
    const float outline = look_.light_wrap > 0 ? survey_.outline(y, x) / 255.0F : 0;
    if (subject[3] == kFull<Channel> && !is_behind_set && !is_behind_glass && outline == 0) {
      std::copy_n(subject, 4, result);
      return;
    }
    glm::vec3 light = tables_.decode(subject);
    if (outline > 0) {
      const glm::vec2 scale =
          glm::vec2(scenery_.glow.cols, scenery_.glow.rows) / glm::vec2(set_.colour.cols, set_.colour.rows);
      const cv::Vec3f glow = bilinear(scenery_.glow, (glm::vec2(x, y) + 0.5F) * scale - 0.5F);
      // Light only adds.
      light += glm::max(glm::vec3(glow[0], glow[1], glow[2]) - light, 0.0F) * outline * outline *
               static_cast<float>(look_.light_wrap);
    }
    if (is_behind_glass) {
      const cv::Vec4b& glass = set_.glass_colour(y, x);
      light = tables_.decode(glass.val) + light * (1 - glass[3] / 255.0F);
    }
    if (is_behind_set) {
      const glm::vec4 front = occluder(x, y, depth);
      light = glm::vec3(front) + light * (1 - front.a);
    }
    tables_.encode(glm::mix(tables_.decode(result), light, rescale<float>(subject[3])), result);
  }

  const LightTables& tables_ = LightTables::get();
  const SetLayers& set_;
  const Scenery& scenery_;
  const SetLook& look_;
  SubjectSurvey survey_;
  glm::vec3 eye_;  // With the floor at height 0.
  glm::mat3 turn_;
  cv::Mat1w counts_;  // The subject's depth, at the picture's size.
  float metres_per_count_ = 0;
};

}  // namespace

cv::Mat3f glow_of(const cv::Mat4b& colour) {
  const Size cells = survey_size({colour.cols, colour.rows});
  cv::Mat4b small;
  cv::resize(colour, small, {cells.width, cells.height});
  cv::Mat3f glow(small.size());
  std::transform(small.begin(), small.end(), glow.begin(), [](const cv::Vec4b& pixel) {
    const glm::vec3 light = LightTables::get().decode(pixel.val);
    return cv::Vec3f(light.r, light.g, light.b);
  });
  cv::GaussianBlur(glow, glow, {}, 2);
  return glow;
}

Image blend(const Matte& matte, const Scenery& scenery, const SetLook& look, Workers& workers) {
  const Blender blender(matte, scenery, look);
  const ImageView subject = matte.rgba.view();
  Image picture(subject.size, subject.format);
  const MutableImageView result = picture.mutable_view();
  workers.run(subject.size.height, [&](int y, int) {
    if (subject.format == PixelFormat::rgba8) {
      blender.blend_row(y, subject.row<uint8_t>(y), result.row<uint8_t>(y));
    } else {
      blender.blend_row(y, subject.row<uint16_t>(y), result.row<uint16_t>(y));
    }
  });
  return picture;
}

}  // namespace stagekey
