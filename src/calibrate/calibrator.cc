#include "calibrate/calibrator.h"

#include <opencv2/calib3d.hpp>
#include <opencv2/objdetect/charuco_detector.hpp>

#include "base/error.h"
#include "calibrate/mount_solver.h"
#include "frame/opencv_view.h"

namespace stagekey {
namespace {

constexpr size_t kFewestCorners = 12;
constexpr size_t kFewestViews = 10;
constexpr size_t kLensViews = 60;
constexpr double kLoosestFocal = 0.02;  // Its standard deviation, as a share of itself.

class CharucoCalibrator : public Calibrator {
 public:
  void draw_board(MutableImageView picture) const override {
    cv::Mat drawn;
    board_.generateImage({picture.size.width, picture.size.height}, drawn);
    drawn.copyTo(as_mat(picture));
  }

  bool add_frame(ImageView picture, double seconds) override {
    size_ = picture.size;
    BoardView view{seconds};
    std::vector<int> numbers;
    detector_.detectBoard(as_mat(picture), view.pixels, numbers);
    if (numbers.size() < kFewestCorners || board_.checkCharucoCornersCollinear(numbers)) return false;
    const std::vector<cv::Point3f> corners = board_.getChessboardCorners();
    for (const int number : numbers) view.corners.push_back(corners[number]);
    views_.push_back(std::move(view));
    return true;
  }

  Calibration solve(const TrackerPath& tracker, std::optional<double> square_metres) const override {
    if (views_.size() < kFewestViews) {
      fail("the board is in {} frames, and {} are needed; film the one that --board prints, sharp and large",
           views_.size(), kFewestViews);
    }
    try {
      std::vector<BoardView> views = views_;
      Calibration result = solve_lens(views);
      if (tracker) result.mount = solve_mount(std::move(views), result.lens, tracker, square_metres);
      return result;
    } catch (const cv::Exception& error) {
      fail("the views are too alike; move and turn the camera more ({})", error.err);
    }
  }

 private:
  // It also finds each view's pose.
  Calibration solve_lens(std::vector<BoardView>& views) const {
    std::vector<std::vector<cv::Point3f>> corners;
    std::vector<std::vector<cv::Point2f>> pixels;
    for (BoardView& view : spread(views, kLensViews)) {
      corners.push_back(std::move(view.corners));
      pixels.push_back(std::move(view.pixels));
    }
    cv::Mat1d matrix;
    cv::Mat1d bend;
    cv::Mat1d doubts;
    // A third radial term fits the noise, and then swings wildly in the corners that the board did not reach.
    const double error =
        cv::calibrateCamera(corners, pixels, {size_.width, size_.height}, matrix, bend, cv::noArray(), cv::noArray(),
                            doubts, cv::noArray(), cv::noArray(), cv::CALIB_FIX_K3 | cv::CALIB_USE_LU);
    if (!(doubts(0) < kLoosestFocal * matrix(0, 0)))
      fail("the views do not fix the focal length; film the board from several sides");
    for (BoardView& view : views) {
      cv::Vec3d turn;
      cv::Vec3d place;
      cv::solvePnP(view.corners, view.pixels, matrix, bend, turn, place);
      view.board_to_lens = {{place[0], place[1], place[2]}, from_rotation_vector({turn[0], turn[1], turn[2]})};
    }
    return {
        static_cast<int>(views.size()),
        {size_, matrix(0, 0), matrix(1, 1), matrix(0, 2), matrix(1, 2), {bend(0), bend(1), bend(2), bend(3), bend(4)}},
        error};
  }

  cv::aruco::CharucoBoard board_{{kBoardSquares.width, kBoardSquares.height},
                                 kBoardSquareMetres,
                                 kBoardSquareMetres * 0.75,
                                 cv::aruco::getPredefinedDictionary(cv::aruco::DICT_4X4_50)};
  cv::aruco::CharucoDetector detector_{board_};
  Size size_;
  std::vector<BoardView> views_;
};

}  // namespace

Calibrator* stagekey_new_calibrator() { return new CharucoCalibrator; }

}  // namespace stagekey
