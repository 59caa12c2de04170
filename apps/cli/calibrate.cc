#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/matte_options.h"
#include "pipeline/studio/calibration_job.h"

namespace stagekey::cli {
namespace {

Json to_json(const Calibration& found) {
  const Lens& lens = found.lens;
  Json result{{"frames", found.frames},
              {"lens",
               {{"width", lens.size.width},
                {"height", lens.size.height},
                {"fx", lens.fx},
                {"fy", lens.fy},
                {"cx", lens.cx},
                {"cy", lens.cy},
                {"distortion", lens.distortion}}},
              {"lens_error_pixels", found.lens_error_pixels}};
  if (const auto& mount = found.mount) {
    const glm::dvec3& place = mount->offset.position;
    const auto [pan, tilt, roll] = to_angles(mount->offset.rotation);
    result["delay_ms"] = 1000 * mount->delay;
    result["offset"] = {place.x, place.y, place.z, pan, tilt, roll};
    result["square_mm"] = 1000 * mount->square_metres;
    result["error_pixels"] = mount->error_pixels;
  }
  return result;
}

void print_calibration(const Calibration& found) {
  const Lens& lens = found.lens;
  print_result(text("lens:   focal length {:.1f} x {:.1f}, centre {:.1f}, {:.1f}; error {:.2f} pixels over {} frames",
                    lens.fx, lens.fy, lens.cx, lens.cy, found.lens_error_pixels, found.frames));
  if (const auto& mount = found.mount) {
    const glm::dvec3 place = 1000.0 * mount->offset.position;
    const auto [pan, tilt, roll] = to_angles(mount->offset.rotation);
    print_result(
        text("offset: {:.1f} mm right, {:.1f} forward, {:.1f} up; pan {:.2f}, tilt {:.2f}, roll {:.2f} degrees",
             place.x, place.y, place.z, pan, tilt, roll));
    print_result(text("delay:  {:.1f} ms", 1000 * mount->delay));
    print_result(text("error:  {:.2f} pixels through the tracker, with squares of {:.2f} mm", mount->error_pixels,
                      1000 * mount->square_metres));
  }
}

class CalibrateCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("[CLIP]", "", "The board standing still, filmed by a moving camera",
                     [&](const std::string& value) { job_.clip = value; });
    arguments.option("--board", "FILE", "Write the board to print, as .svg or .png",
                     [&](const std::string& value) { board_ = value; });
    arguments.flag("--overwrite", "Replace a board that exists", overwrite_);
    arguments.option("--tracking", "FILE", "The clip's tracking; without it only the lens is found",
                     [&](const std::string& value) { job_.tracking = value; });
    arguments.option("--square", "MM", "The side of a square as printed; by default the tracker measures it",
                     [&](const std::string& value) { job_.square_metres = parse_number(value, 1, 2000) / 1000; });
    arguments.option("-o,--studio", "FILE", "The studio file to make or update; studio.toml by default",
                     [&](const std::string& value) { job_.studio_file = value; });
    declare_input_options(arguments, input_);
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    if (job_.clip.empty() == board_.empty())
      fail<UsageError>("give either --board FILE, to print the board, or a CLIP of it");
    if (!board_.empty()) {
      write_board(board_, overwrite_);
      console_.json ? print_json({{"board", board_.string()}})
                    : print_result(board_.string() + ": print it, and fix it to something flat");
      return 0;
    }
    job_.input_options = input_.input_options;
    job_.frames = input_.frames;
    catch_interrupts();
    std::optional<ProgressBar> bar(std::in_place, job_.clip.filename().string(), "frames");
    const Calibration found =
        run_calibration(job_, {[&](int64_t done, auto total) { bar->update(done, total); }, was_interrupted});
    bar.reset();
    console_.json ? print_json(to_json(found)) : print_calibration(found);
    if (!console_.quiet) print_message("written to " + job_.studio_file.string());
    return 0;
  }

 private:
  CalibrationJob job_;
  MatteJob input_;
  std::filesystem::path board_;
  bool overwrite_ = false;
  ConsoleOptions console_;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() { return std::make_unique<CalibrateCommand>(); }

}  // namespace stagekey::cli
