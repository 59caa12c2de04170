// The program's depth options and eval, by the one method that needs no model.
#include <nlohmann/json.hpp>

#include "io/still.h"
#include "workshop.h"

namespace stagekey::test {
namespace {

class DepthCommand : public Workshop {
 protected:
  // The scene's ball is 1 m away and its wall 3 m, in counts of half a millimetre.
  DepthCommand() {
    create_directory(folder / "truth");
    for (int i = 0; i < kSceneFrames; ++i) folder.write(text("truth/{}.png", i), encode_png(scene_cut_out(i)));
    ffmpeg(
        "-i truth/%d.png -vf \"alphaextract,format=gray16le,geq='if(gt(p(X,Y),32767),2000,6000)'\" -c:v ffv1 "
        "depth.mkv");
  }

  ShellResult run(const std::string& arguments) const {
    return run_shell(folder.path(), text("STAGEKEY_MODEL=absent.pth {} {}", quote(STAGEKEY_PROGRAM), arguments));
  }

  double mad_with(const std::string& options) const {
    const ShellResult matte =
        run("matte scene --depth depth.mkv --method depth --alpha key.mkv --overwrite " + options);
    EXPECT_EQ(matte.status, 0) << matte.errors;
    return nlohmann::json::parse(run("eval key.mkv truth --json").out).at("mad");
  }
};

TEST_F(DepthCommand, MattesByDepthWithinTheLimitsAndScoresIt) {
  const double nothing_kept = mad_with("--far 1.5");
  EXPECT_LT(mad_with("--far 1.5 --depth-unit 0.0005"), nothing_kept / 4);
}

TEST_F(DepthCommand, RefusesRequestsThatMakeNoSense) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--method bsf", "--method needs depth"},
           {"--far 3", "--near and --far need depth"},
           {"--depth depth.mkv --near 3 --far 2", "near limit"},
           {"--depth depth.mkv --depth-unit 1000", "--depth-unit"},
           {"truth --depth depth.mkv", "belongs to one input"},
           {"--depth depth.mkv --alpha depth.mkv --overwrite", "never replaces"}}) {
    const ShellResult result = run("matte scene " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace stagekey::test
