// The program itself, with the real network on formula weights.
#include <nlohmann/json.hpp>

#include "network/model.h"
#include "workshop.h"

namespace stagekey::test {
namespace {

using nlohmann::json;

std::string formula_safetensors() {
  json header;
  std::string data;
  for (const auto& [name, tensor] : formula_weights(Encoder::mobilenetv3)) {
    const size_t start = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {start, data.size()}}};
  }
  const std::string words = header.dump();
  const uint64_t length = words.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + words + data;
}

class Command : public Workshop {
 protected:
  Command() { model_folder_.write("model.safetensors", formula_safetensors()); }

  // In the script, $stagekey is the program.
  ShellResult run(const std::string& script) const {
    return run_shell(folder.path(), text("export STAGEKEY_MODEL={}; stagekey={}\n{}",
                                         quote(model_folder_ / "model.safetensors"), quote(STAGEKEY_PROGRAM), script));
  }

 private:
  TempFolder model_folder_;
};

TEST_F(Command, MatteWritesProresBesideTheInputAndSaysWhatItHolds) {
  film("-f lavfi -i sine=d=0.24 '[my] clip.mp4'");
  const ShellResult result = run("$stagekey matte '[my] clip.mp4'");
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_EQ(result.out, "[my] clip_matte.mov: 6 frames, ProRes 4444, straight alpha, 1 sound track\n");
  EXPECT_EQ(run("$stagekey matte '[my] clip.mp4'").status, 1);

  const ShellResult again = run("$stagekey matte -o a.webm '[my] clip.mp4' -o 'b/%d.exr' --frames 1:2 --json --quiet");
  EXPECT_EQ(again.errors, "");
  const json report = json::parse(again.out);
  EXPECT_EQ(report["frames"], 2);
  EXPECT_EQ(report["outputs"][0]["path"], "a.webm");
  EXPECT_EQ(report["outputs"][1]["alpha"], "premultiplied");
}

TEST_F(Command, BadUsageExitsWithTwoAndNamesTheCause) {
  for (const auto& [arguments, cause] :
       std::vector<std::pair<std::string, std::string>>{{"", "name a command"},
                                                        {"matte", "INPUT"},
                                                        {"matte scene --nonsense", "--nonsense"},
                                                        {"matte scene --ratio 2", "--ratio"},
                                                        {"matte scene --ratio nan", "--ratio"},
                                                        {"matte scene --frames 5:2", "--frames"},
                                                        {"matte scene --method best", "auto|rvm"},
                                                        {"matte scene -o a.mp4", "transparency"},
                                                        {"matte -", "add -o"},
                                                        {"matte scene -o - --json", "standard output"},
                                                        {"bench --size 20000x10", "16384"},
                                                        {"bench --size big", "WIDTHxHEIGHT"}}) {
    const ShellResult result = run("$stagekey " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
  EXPECT_EQ(files(), "");
}

TEST_F(Command, BenchTimesDepthWithAPropInView) {
  for (const std::string method : {"auto", "bsf"}) {
    const ShellResult result = run("$stagekey bench --with-depth --size 320x180 --frames 1 --json --method " + method);
    ASSERT_EQ(result.status, 0) << result.errors;
    EXPECT_TRUE(json::parse(result.out)["stages_ms"].contains("depth"));
  }
}

TEST_F(Command, OneBadInputDoesNotStopTheOthers) {
  const ShellResult result = run("$stagekey matte absent.mp4 scene/0.png -o out");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("absent.mp4"));
  EXPECT_EQ(files(), "out/0_matte.png ");
}

TEST_F(Command, StandardInputAndOutputGiveTheSameFramesAsFiles) {
  // The MP4's index comes last, and further on than FFmpeg would buffer.
  film("-f lavfi -i anoisesrc=d=2 -c:a alac in.mp4");
  ffmpeg("-i in.mp4 -an -c copy in.mkv");
  ASSERT_EQ(run("$stagekey matte --method rvm in.mp4 -o a.mkv --alpha key.mkv").status, 0);
  const std::string rgba = ffmpeg("-i a.mkv -f rawvideo -pix_fmt rgba -");
  ASSERT_NE(rgba.find_first_not_of('\0'), std::string::npos);
  for (const char* script :
       {"cat in.mp4 | $stagekey matte --method rvm - -o -", "$stagekey matte --method rvm - -o - < in.mp4",
        "cat in.mkv | $stagekey matte --method rvm - -o -"}) {
    const ShellResult result = run(script);
    EXPECT_EQ(result.status, 0) << result.errors;
    EXPECT_TRUE(result.out == rgba) << script;
    EXPECT_THAT(result.errors, HasSubstr("raw rgba 96x64"));
  }
  EXPECT_TRUE(run("$stagekey matte --method rvm in.mp4 --alpha -").out == ffmpeg("-i key.mkv -f rawvideo -"));
  EXPECT_EQ(run("cat scene/0.png | $stagekey matte --method rvm - -o a.png").status, 0);
  EXPECT_EQ(run("$stagekey matte --method rvm - -o in.mkv --overwrite < in.mkv").status, 2);
}

TEST_F(Command, CtrlCWhileWaitingForInputLeavesTheFramesSoFar) {
  ffmpeg("-f lavfi -i testsrc2=s=96x64:d=2 in.y4m");
  const ShellResult result = run(R"(
      mkfifo pipe
      $stagekey matte - -o a.mov --json < pipe &
      exec 3> pipe
      cat in.y4m >&3
      until [ -s a.partial.mov ] || ! kill -0 $!; do sleep 0.05; done
      kill -INT $!
      wait $!)");
  EXPECT_EQ(result.status, 1);
  const size_t frames = decode("a.partial.mov").size();
  EXPECT_THAT(result.errors,
              HasSubstr(text("interrupted\nunfinished, but playable: a.partial.mov: {} frames", frames)));
  EXPECT_EQ(json::parse(result.out)["finished"], false);
  EXPECT_FALSE(exists(folder / "a.mov"));
}

// A limit on file size fails a write part of the way through, just as a full disk does.
TEST_F(Command, AFullDiskLeavesTheFramesSoFar) {
  ffmpeg("-f lavfi -i testsrc2=s=48x32:d=3,noise=alls=30:allf=t -f lavfi -i sine=d=3 in.mp4");
  for (const std::string extension : {"mov", "mp4", "mkv", "webm"}) {
    const std::string job = "$stagekey matte in.mp4 --threads 1 --background red -o ";
    ASSERT_EQ(run(text("{}whole.{}", job, extension)).status, 0);
    const auto size = static_cast<int64_t>(file_size(folder / ("whole." + extension)));
    // The second limit is met in the index at the end. Interleaving moves the size by a few bytes from run to run.
    for (const int64_t limit : {size / 2, size - 100}) {
      const ShellResult result = run(text("rm -f a.*; prlimit --fsize={} {}a.{}", limit, job, extension));
      EXPECT_EQ(result.status, 1);
      const size_t frames = decode("a.partial." + extension, {48, 32}).size();
      EXPECT_GE(frames, 13);
      EXPECT_THAT(result.errors, HasSubstr(text("File too large\nunfinished, but playable: a.partial.{}: {} frames",
                                                extension, frames)));
      EXPECT_FALSE(exists(folder / ("a." + extension)));
    }
  }
  // No file at all fits in this.
  EXPECT_EQ(run("prlimit --fsize=40 $stagekey matte in.mp4 -o 'none/%d.png' -o none/a.mov").status, 1);
  EXPECT_EQ(shell("ls none"), "");
}

TEST_F(Command, BenchReportsTimesStagesAndMemory) {
  const json report = json::parse(run("$stagekey bench --size 65x33 --ratio 0.5 --frames 3 --threads 1 --json").out);
  EXPECT_EQ(report["width"], 65);
  EXPECT_GT(report["median_ms"], 0);
  EXPECT_GE(report["p99_ms"], report["median_ms"]);
  EXPECT_GT(report["peak_memory_mb"], 1);
  EXPECT_GT(report["stages_ms"]["encoder"], 0);
  EXPECT_THAT(run("$stagekey bench --size 32x32 --frames 1 --device reference").out,
              testing::ContainsRegex("reference.*median.*p99.*decoder"));
}

TEST_F(Command, InfoNamesTheEngineAndTheModelEvenWhenItIsMissing) {
  const json report = json::parse(run("$stagekey info --json").out);
  EXPECT_THAT(report["engines"]["cpu"]["description"].get<std::string>(),
              HasSubstr(report["simd"][0].get<std::string>()));
  EXPECT_EQ(report["model"]["description"], "mobilenetv3, deep guided filter");
  const ShellResult missing = run("$stagekey info --model ./absent.pth");
  EXPECT_EQ(missing.status, 0) << missing.errors;
  EXPECT_THAT(missing.out, HasSubstr("absent.pth"));
}

}  // namespace
}  // namespace stagekey::test
