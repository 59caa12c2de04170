#include "calibrate/mount_solver.h"

#include <algorithm>
#include <opencv2/calib3d.hpp>

#include "base/error.h"

namespace stagekey {
namespace {

constexpr double kLongestDelay = 5;
constexpr double kDelayStep = 0.01;
constexpr double kLeastTurnDegrees = 2;
constexpr double kWorstError = 0.005;  // Of the picture's width.

double angle_between(const Pose& a, const Pose& b) {
  return glm::length(to_rotation_vector(glm::conjugate(a.rotation) * b.rotation));
}

// The camera and the tracker turn through the same angles, however one is mounted on the other.
double rough_delay(const std::vector<BoardView>& views, const TrackerPath& tracker) {
  std::optional<std::pair<double, double>> best;
  const int steps = static_cast<int>(kLongestDelay / kDelayStep);
  for (int step = -steps; step <= steps; ++step) {
    const double delay = step * kDelayStep;
    std::vector<TrackerPose> poses;
    poses.reserve(views.size());
    for (const BoardView& view : views) poses.push_back(tracker(view.seconds + delay));
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0, j = 4; j < views.size(); ++i, ++j) {
      if (!poses[i].is_measured || !poses[j].is_measured) continue;
      sum += std::abs(angle_between(poses[i].pose, poses[j].pose) -
                      angle_between(views[i].board_to_lens, views[j].board_to_lens));
      ++count;
    }
    if (2 * count > views.size() && (!best || sum / count < best->first)) best = {sum / count, delay};
  }
  if (!best) fail("the tracking does not cover half of the frames that show the board");
  return best->second;
}

// About one axis alone, the offset along that axis cannot be told.
void check_turns(const std::vector<BoardView>& views) {
  cv::Mat1d turns;
  for (const BoardView& view : views) {
    const glm::dvec3 turn =
        to_rotation_vector(view.board_to_lens.rotation * glm::conjugate(views.front().board_to_lens.rotation));
    turns.push_back(cv::Mat(cv::Matx13d(turn.x, turn.y, turn.z)));
  }
  const cv::PCA axes(turns, cv::noArray(), cv::PCA::DATA_AS_ROW);
  if (!(glm::degrees(std::sqrt(axes.eigenvalues.at<double>(1))) > kLeastTurnDegrees)) {
    fail("the camera hardly turns, or only about one axis; pan, tilt and roll it by 15 degrees or more");
  }
}

// The lens in the tracker's axes, in closed form.
Pose rough_offset(const std::vector<BoardView>& views, const TrackerPath& tracker, double delay) {
  std::array<std::vector<cv::Mat>, 4> lists;
  const auto add = [&](size_t list, const Pose& pose) {
    const glm::dvec3 turn = to_rotation_vector(pose.rotation);
    lists[list].emplace_back(cv::Vec3d(turn.x, turn.y, turn.z), true);
    lists[list + 1].emplace_back(cv::Vec3d(pose.position.x, pose.position.y, pose.position.z), true);
  };
  for (const BoardView& view : spread(views, 40)) {
    add(0, tracker(view.seconds + delay).pose);
    add(2, view.board_to_lens);
  }
  cv::Mat1d rotation;
  cv::Mat1d place;
  cv::calibrateHandEye(lists[0], lists[1], lists[2], lists[3], rotation, place, cv::CALIB_HAND_EYE_PARK);
  cv::Vec3d turn;
  cv::Rodrigues(rotation, turn);
  return {{place(0), place(1), place(2)}, from_rotation_vector({turn[0], turn[1], turn[2]})};
}

// The unknowns are small changes to a first guess: six for the lens, six for the board, the delay and the scale.
class Reprojection : public cv::LMSolver::Callback {
 public:
  struct Guess {
    Pose lens_to_tracker;
    Pose board_to_world;
    double delay = 0;
    double scale = 1;
  };

  Reprojection(const std::vector<BoardView>& views, const Lens& lens, const TrackerPath& tracker, const Guess& first)
      : views_(views), lens_(lens), tracker_(tracker), first_(first) {}

  Guess guess(const cv::Mat1d& change) const {
    const auto pose = [&](int at) {
      return Pose{{change(at), change(at + 1), change(at + 2)},
                  from_rotation_vector({change(at + 3), change(at + 4), change(at + 5)})};
    };
    return {first_.lens_to_tracker * pose(0), first_.board_to_world * pose(6), first_.delay + change(12),
            first_.scale * (1 + (change.rows > 13 ? change(13) : 0))};
  }

  cv::Mat1d misses(const cv::Mat1d& change) const {
    const auto [lens_to_tracker, board_to_world, delay, scale] = guess(change);
    std::vector<double> result;
    for (const BoardView& view : views_) {
      const Pose board_to_lens = (tracker_(view.seconds + delay).pose * lens_to_tracker).inverse() * board_to_world;
      for (size_t i = 0; i < view.corners.size(); ++i) {
        const glm::dvec3 seen = board_to_lens * (scale * glm::dvec3(view.corners[i].x, view.corners[i].y, 0));
        const auto [x, y] = lens_.project(seen.x / seen.z, seen.y / seen.z);
        result.insert(result.end(), {x - view.pixels[i].x, y - view.pixels[i].y});
      }
    }
    return cv::Mat1d(result, true);
  }

  bool compute(cv::InputArray unknowns, cv::OutputArray errors, cv::OutputArray slopes) const override {
    const cv::Mat1d change = unknowns.getMat();
    misses(change).copyTo(errors);
    if (!slopes.needed()) return true;
    slopes.create(errors.rows(), change.rows, CV_64F);
    for (int i = 0; i < change.rows; ++i) {
      // The delay's step spans the noise between one sample and the next.
      const double size = i == 12 ? 0.01 : 1e-5;
      cv::Mat1d step = cv::Mat1d::zeros(change.size());
      step(i) = size;
      cv::Mat((misses(change + step) - misses(change - step)) / (2 * size)).copyTo(slopes.getMat().col(i));
    }
    return true;
  }

 private:
  const std::vector<BoardView>& views_;
  const Lens& lens_;
  const TrackerPath& tracker_;
  Guess first_;
};

}  // namespace

std::vector<BoardView> spread(const std::vector<BoardView>& views, size_t count) {
  count = std::min(count, views.size());
  std::vector<BoardView> chosen;
  chosen.reserve(count);
  for (size_t i = 0; i < count; ++i) chosen.push_back(views[i * views.size() / count]);
  return chosen;
}

Mount solve_mount(std::vector<BoardView> views, const Lens& lens, const TrackerPath& tracker,
                  std::optional<double> square_metres) {
  const double scale = square_metres.value_or(kBoardSquareMetres) / kBoardSquareMetres;
  for (BoardView& view : views) view.board_to_lens.position *= scale;
  check_turns(views);
  const double delay = rough_delay(views, tracker);
  std::erase_if(views, [&](const BoardView& view) {
    return !tracker(view.seconds + delay - 3 * kDelayStep).is_measured ||
           !tracker(view.seconds + delay + 3 * kDelayStep).is_measured;
  });
  if (views.size() < 6) fail("the tracking is lost in too many of the frames that show the board");
  const Pose offset = rough_offset(views, tracker, delay);
  const BoardView& middle = views[views.size() / 2];
  const auto problem = cv::makePtr<Reprojection>(
      views, lens, tracker,
      Reprojection::Guess{offset, tracker(middle.seconds + delay).pose * offset * middle.board_to_lens, delay, scale});
  cv::Mat1d change = cv::Mat1d::zeros(square_metres ? 13 : 14, 1);
  cv::LMSolver::create(problem, 50)->run(change);

  const Reprojection::Guess found = problem->guess(change);
  const cv::Mat1d misses = problem->misses(change);
  const double error = cv::norm(misses) / std::sqrt(misses.rows / 2.0);
  if (!(error < kWorstError * std::max(lens.size.width, lens.size.height)) || !(found.scale > 0)) {
    fail(
        "the tracking misses the picture by {:.1f} pixels at best; it must be of this clip, start within {} s of it, "
        "and the board must stand still",
        error, kLongestDelay);
  }
  return {found.lens_to_tracker * kFromLensAxes.inverse(), found.delay, found.scale * kBoardSquareMetres, error};
}

}  // namespace stagekey
