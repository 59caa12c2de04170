#pragma once

#include <memory>
#include <vector>

#include "base/workers.h"
#include "matte/colour/framing.h"
#include "matte/colour/glance.h"
#include "matte/colour/steadier.h"
#include "matte/colour/view.h"
#include "matte/colour_options.h"

namespace stagekey {

// Gives the network the best view of one size of video: close on the people, brightened, and fresh after each cut.
class Follower {
 public:
  Follower(const std::shared_ptr<const Engine>& engine, const ColourOptions& options, Size size);

  Image process(ImageView picture);

 private:
  // One way of looking through the windows. Several are outvoted where one goes wrong.
  struct Voter {
    View view;
    double scale;  // Of its ratio, against the first one's.
  };

  void start_shot(ImageView picture, MutableImageView rgba);
  void start_on(const Boxes& people, ImageView picture, MutableImageView rgba);
  void measure_noise(ImageView picture, float weight);
  double ratio_for(const Boxes& windows, double pixels) const;
  void aim(double slack);
  Boxes look_for_newcomers(ImageView picture);
  Boxes survey(ImageView picture);
  Boxes scout(ImageView picture, const Boxes& windows, double ratio);
  Boxes matte_everyone(ImageView picture, MutableImageView rgba);
  Boxes matte_windows(ImageView picture, MutableImageView rgba);

  cv::Rect whole_;
  double published_ratio_;
  std::optional<double> fixed_ratio_;
  double pixels_;  // Working pixels, as a multiple of the published number.
  bool is_windowed_;
  std::vector<Voter> voters_;
  View scout_;  // Looks, now and then, for people outside the windows.
  Framing framing_;
  Workers workers_;
  CutDetector cuts_;
  Steadier steadier_;
  Glance glance_;
  Glance surveyed_;
  int64_t frames_in_shot_ = 0;
  int64_t surveyed_at_ = 0;
  int frames_since_scouting_ = 0;
  float noise_ = 0;  // As the network sees it.
};

}  // namespace stagekey
