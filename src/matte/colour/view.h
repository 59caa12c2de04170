#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/engine.h"
#include "matte/colour/boxes.h"
#include "matte/colour/glance.h"

namespace stagekey {

// The network looking through windows at a picture. When they change, its memory moves with them.
class View {
 public:
  View(std::shared_ptr<const Engine> engine, int threads, bool mirrored = false);

  // A window that stays also keeps its ratio, if that is within a factor of `slack` of the new one.
  void aim(const Boxes& windows, double ratio, double slack = 1);
  void forget();

  // Brightens each window as `glance` suggests, and writes only inside them. `rgba` has the picture's size.
  void matte(ImageView picture, const Glance& glance, MutableImageView rgba);

 private:
  struct Pane {
    cv::Rect window;
    double ratio;
    std::shared_ptr<Stream> stream;
    std::optional<float> gain;
  };

  Pane open_pane(cv::Rect window, double ratio) const;

  std::shared_ptr<const Engine> engine_;
  int threads_;
  bool mirrored_;
  bool remembers_ = false;
  std::vector<Pane> panes_;
};

}  // namespace stagekey
