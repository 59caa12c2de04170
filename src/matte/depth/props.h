#pragma once

#include "matte/depth/evidence.h"

namespace stagekey {

// Finds what people hold or carry. A prop touches a person and nothing else: all round it, the room is well behind.
// Furniture that someone touches also rests on something, runs out of the frame, is too large, stands behind them or
// was there all along.
class PropFinder {
 public:
  // How strongly each cell is part of a prop, from 0 to 255.
  CellMask find(const Evidence& evidence, const DepthRange& range);

  // Whether the last frames had a prop, or a still part of the room, at this place.
  bool explains(const Scene& scene, Cell cell) const;

 private:
  struct Prop {
    Cells cells;
    cv::Rect bounds;
    float metres = 0;
    Verdict held;
    int frames_loose = 0;
    bool followed = false;
  };

  struct Scenery {
    float metres = 0;
    int frames = 0;
  };

  Prop* earlier(const Prop& prop);
  bool is_scenery(const Scene& scene, Cell cell) const;
  void judge(const Evidence& evidence, const CellMap<int32_t>& thing_of, Prop& prop);
  void keep_fading_props(const Scene& scene, std::vector<Prop>& props) const;
  void remember(const Scene& scene, const People& people, const CellMask& strength);

  std::vector<Prop> props_;
  CellMap<float> prop_metres_;
  CellMap<Scenery> scenery_;
};

}  // namespace stagekey
