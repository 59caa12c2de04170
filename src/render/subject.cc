#include "render/subject.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "frame/convert.h"
#include "frame/opencv_view.h"

namespace stagekey {
namespace {

constexpr int kSurveyRows = 120;
constexpr int kShadowMargin = 16;
constexpr int kShadowMaxCells = 320;

cv::Mat shrink(const cv::Mat& picture, Size size) {
  cv::Mat small;
  cv::resize(picture, small, {size.width, size.height}, 0, 0, cv::INTER_NEAREST_EXACT);
  return small;
}

// A dark patch where the subject touches the floor, inside a faint one that the whole body makes.
// `points` have their height above the floor in z.
FloorShadow paint_shadow(const std::vector<glm::vec3>& points) {
  glm::vec2 low = points.front();
  glm::vec2 high = low;
  for (const glm::vec2 point : points) {
    low = glm::min(low, point);
    high = glm::max(high, point);
  }
  const glm::ivec2 cells =
      glm::min((high - low) / FloorShadow::kCellMetres + 2.0F * kShadowMargin + 2.0F, float{kShadowMaxCells});
  // In whole cells, so that the patch does not shimmer.
  const glm::vec2 corner = glm::floor((low + high) / (2 * FloorShadow::kCellMetres)) - glm::vec2(cells / 2);

  cv::Mat1f height(cells.y, cells.x, 20.0F);
  for (const glm::vec3& point : points) {
    const glm::vec2 cell = glm::vec2(point) / FloorShadow::kCellMetres - corner;
    if (cell != glm::clamp(cell, glm::vec2(kShadowMargin - 2), glm::vec2(cells - kShadowMargin + 2))) continue;
    float& lowest = height(static_cast<int>(cell.y), static_cast<int>(cell.x));
    lowest = std::min(lowest, std::max(point.z, 0.0F));
  }
  const auto patch = [&](float fade_metres, int grow_cells, double blur_cells) {
    cv::Mat1f shade;
    cv::erode(height, shade, cv::Mat(), {-1, -1}, grow_cells);
    cv::exp(cv::max(shade / -fade_metres, -20), shade);
    cv::GaussianBlur(shade, shade, {}, blur_cells);
    return shade;
  };
  return {cv::min(patch(0.25F, 1, 1.2) * 0.75 + patch(1.2F, 3, 3.5) * 0.55, 1), corner};
}

}  // namespace

Size survey_size(Size picture) {
  const int cell = std::max(1, std::min(picture.width, picture.height) / kSurveyRows);
  return {divide_up(picture.width, cell), divide_up(picture.height, cell)};
}

SubjectSurvey survey_subject(const Matte& matte, const Pose& lens_to_stage, const cv::Mat2f& rays, double card_distance,
                             double floor) {
  const Size cells = survey_size(matte.rgba.size());
  cv::Mat stored_alpha;
  cv::extractChannel(shrink(as_mat(matte.rgba), cells), stored_alpha, 3);
  cv::Mat1b alpha;
  stored_alpha.convertTo(alpha, CV_8U, stored_alpha.depth() == CV_8U ? 1 : 1.0 / 257);
  cv::Mat1f metres = cv::Mat1f::zeros(alpha.size());
  if (matte.depth) shrink(as_mat(matte.depth->counts), cells).convertTo(metres, CV_32F, matte.depth->metres_per_count);
  const cv::Mat2f cell_rays = shrink(rays, cells);

  const glm::vec3 eye = lens_to_stage.position - glm::dvec3(0, 0, floor);
  const glm::mat3 turn = glm::mat3_cast(lens_to_stage.rotation);
  std::vector<glm::vec3> points;
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      if (alpha(y, x) < 128) continue;
      const glm::vec3 way = turn * glm::vec3(cell_rays(y, x)[0], cell_rays(y, x)[1], 1);
      float distance = metres(y, x) > 0 ? metres(y, x) : static_cast<float>(card_distance);
      if (eye.z > 0 && way.z < 0) distance = std::min(distance, eye.z / -way.z);
      points.push_back(eye + way * distance);
    }
  }
  SubjectSurvey survey;
  if (!points.empty()) survey.shadow = paint_shadow(points);
  cv::GaussianBlur(alpha, alpha, {5, 5}, 1.1);
  cv::resize((255 - alpha) * 2, survey.outline, rays.size());
  return survey;
}

std::optional<double> drop_to_feet(const Matte& matte, const Lens& lens, double card_distance) {
  const cv::Mat1b solid = as_mat(alpha_of(matte.rgba.view(), PixelFormat::grey8)) > 127;
  const cv::Rect bounds = cv::boundingRect(solid);
  const int sole = bounds.br().y - 1;
  // Someone who is cut off, by the frame or by a desk, is broad at the bottom.
  const bool is_whole = !bounds.empty() && sole < solid.rows * 0.99 - 1 &&
                        cv::countNonZero(solid.row(sole - bounds.height / 16)) < bounds.height * 0.4;
  if (!is_whole) return std::nullopt;
  const cv::Point foot(static_cast<int>(std::find(solid[sole], solid[sole] + solid.cols, 255) - solid[sole]), sole);
  const float metres =
      matte.depth ? cv::Mat1w(shrink(as_mat(matte.depth->counts), lens.size))(foot) * matte.depth->metres_per_count : 0;
  const double drop = ray_through(lens, {foot.x, foot.y}).y * (metres > 0 ? metres : card_distance);
  constexpr double kLowestCamera = 0.2;
  return drop > kLowestCamera ? std::optional(drop) : std::nullopt;
}

}  // namespace stagekey
