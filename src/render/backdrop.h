#pragma once

#include <glm/glm.hpp>
#include <opencv2/core.hpp>

#include "base/workers.h"
#include "frame/image.h"

// Colour here is sRGB with an unused fourth channel. `rays` are LensWarp's.
namespace stagekey {

// An equirectangular picture with its middle along -Z and its top along +Y. `turn` takes rays to those axes.
cv::Mat4b view_panorama(const cv::Mat4b& panorama, const cv::Mat2f& rays, const glm::mat3& turn, Workers& workers);

// A plain sky, as a panorama.
Image default_sky();

cv::Mat4b expose(const cv::Mat4b& picture, double stops);

bool has_holes(const cv::Mat4b& set);
// The opaque picture of a layer of the set with `behind` showing through it.
cv::Mat4b fill_holes(const cv::Mat4b& set, const cv::Mat4b& behind, Workers& workers);

}  // namespace stagekey
