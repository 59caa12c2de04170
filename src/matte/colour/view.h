#pragma once

#include <memory>
#include <vector>

#include "engine/engine.h"
#include "matte/colour/boxes.h"

namespace stagekey {

// The network looking through windows at a picture. When they change, its memory moves with them.
class View {
 public:
  View(std::shared_ptr<const Engine> engine, int threads, bool mirrored = false);

  // A window that stays also keeps its ratio, if that is within a factor of `slack` of the new one.
  void aim(const Boxes& windows, double ratio, double slack = 1);
  void forget();

  // Writes only inside the windows. `rgba` has the picture's size.
  void matte(ImageView picture, float gain, MutableImageView rgba);

 private:
  struct Pane {
    cv::Rect window;
    double ratio;
    std::shared_ptr<Stream> stream;
  };

  Pane open_pane(cv::Rect window, double ratio) const;

  std::shared_ptr<const Engine> engine_;
  int threads_;
  bool mirrored_;
  bool remembers_ = false;
  std::vector<Pane> panes_;
};

}  // namespace stagekey
