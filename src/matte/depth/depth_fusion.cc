#include "matte/depth/depth_fusion.h"

#include "frame/opencv_view.h"
#include "matte/depth/depth_faults.h"
#include "matte/depth/props.h"
#include "matte/depth/repaint.h"
#include "matte/depth/subject_depth.h"

namespace stagekey {
namespace {

// Shares of a person's outline. From the first, depth's edges start nothing new; from the second, it is not used.
constexpr float kDoubtfulMismatch = 0.03F;
constexpr float kHopelessMismatch = 0.15F;

// What is carried from frame to frame within one shot.
struct Shot {
  PeopleFinder people;
  PropFinder props;
  Removal removal;
  SubjectDepth depth;
  CellMap<float> metres;
};

// Whether most of the view is at a new distance.
bool is_cut(const Scene& scene, const CellMap<float>& before) {
  int balance = 0;
  for (size_t cell = 0; cell < before.size(); cell += 13) {
    const float now = scene.metres[cell];
    if (now > 0 && before[cell] > 0)
      balance += std::abs(now - before[cell]) > 0.15F * now + 4 * scene.noise(now) ? 1 : -1;
  }
  return balance > 0;
}

// The cells whose depth is the subject's. Small scraps count only away from a body, whose soft edge they otherwise are.
Cells subject_cells(const Scene& scene, const People& people, const Removal& removal, const CellMask& props) {
  return scene.grid.cells_where([&](Cell cell) {
    if (props[cell] != 0) return scene.solid[cell] != 0;
    if (scene.alpha[cell] <= 127 || removal.strength[cell] == 255) return false;
    return people.is(Surface::Kind::person, cell) ||
           (people.is(Surface::Kind::scrap, cell) && people.body_distance[cell] == People::kFarAway);
  });
}

}  // namespace

class DepthFusion::State {
 public:
  State(const DepthRange& range, int threads) : range_(range), workers_(threads), repainter_(workers_) {}

  std::optional<DepthMap> refine(const Frame& frame, MutableImageView rgba) {
    const bool is_first = rgba.size != size_;
    if (is_first) {
      size_ = rgba.size;
      grid_ = Grid(size_);
      shot_ = {};
      freeze_ = {};
      history_ = {};
    }
    const CellMask alpha = sample_alpha(grid_, rgba);
    const Lens lens = frame.lens.value_or(usual_lens(size_));
    const DepthFault fault = frame.depth ? plan(frame, Scene(grid_, *frame.depth, lens, alpha)) : DepthFault::missing;
    history_.record(grid_, alpha);
    // The last good plan stands in for a frame or two, and fades.
    trust_ = is_first ? Verdict(fault == DepthFault::none) : trust_.after(fault == DepthFault::none);
    if (fault != DepthFault::none && trust_.strength() < 255) {
      reporter_.report(frame.index, fault, "using colour alone until the depth is good");
    }
    if (trust_.level() == 0) shot_ = {};
    if (trust_.strength() == 0) return std::nullopt;
    repainter_.paint(grid_, plan_, trust_.strength(), frame.colour.view(), rgba);
    return shot_.depth.cover(grid_, sample_alpha(grid_, rgba));
  }

 private:
  DepthFault plan(const Frame& frame, const Scene& scene) {
    if (is_blank(scene)) return DepthFault::blank;
    if (freeze_.is_frozen(scene)) return DepthFault::frozen;
    if (is_cut(scene, shot_.metres)) {
      shot_ = {};
      history_ = {};
    }
    shot_.metres = scene.metres;

    const People people = shot_.people.find(scene, range_);
    const float mismatch = outline_mismatch(scene, people, [&](Cell cell) {
      return shot_.props.explains(scene, cell) || (shot_.removal.covers(cell) && scene.sure(cell));
    });
    const auto any = [&](Surface::Kind kind) { return std::ranges::count(people.surfaces, kind, &Surface::kind) > 0; };
    // Before removing everyone, make sure that the depth is of this picture.
    if (mismatch > kHopelessMismatch ||
        (any(Surface::Kind::flat) && !any(Surface::Kind::person) && shows_another_view(scene, frame.colour.view()))) {
      return DepthFault::mismatched;
    }
    const Evidence evidence{scene, people, history_, mismatch < kDoubtfulMismatch};
    shot_.removal = plan_removal(evidence, shot_.removal);
    const CellMask props = shot_.props.find(evidence, range_);
    plan_ = plan_repaint(scene, people, shot_.removal, props);
    shot_.depth.measure(scene, subject_cells(scene, people, shot_.removal, props));
    return DepthFault::none;
  }

  DepthRange range_;
  Workers workers_;
  Repainter repainter_;
  Size size_;
  Grid grid_;
  Shot shot_;
  MatteHistory history_;
  FreezeDetector freeze_;
  Repaint plan_;
  Verdict trust_;
  FaultReporter reporter_;
};

DepthFusion::DepthFusion(const DepthRange& range, int threads) : state_(std::make_unique<State>(range, threads)) {
  keep_opencv_on_calling_thread();
}

DepthFusion::~DepthFusion() = default;

std::optional<DepthMap> DepthFusion::refine(const Frame& frame, MutableImageView rgba) {
  return state_->refine(frame, rgba);
}

}  // namespace stagekey
