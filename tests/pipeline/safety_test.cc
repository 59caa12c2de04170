// Nothing is lost, and nothing unfinished looks finished.
#include <atomic>
#include <iterator>
#include <sstream>

#include "workshop.h"

namespace stagekey::test {
namespace {

using Safety = Workshop;

TEST_F(Safety, AnOutputNeverReplacesAnInput) {
  film("-c:v png in.mov");
  shell("cp in.mov set.mov; cp in.mov in_matte.mov; ln -s in.mov link.mov; ln -s . here");
  const OutputOptions overwrite{.overwrite = true};
  for (const char* name : {"in.mov", "./here/in.mov", "link.mov", "set.mov"}) {
    EXPECT_ERROR(matte({.inputs = {"in.mov"}, .outputs = {name}, .job = {.background = "set.mov"}, .file = overwrite}),
                 "is an input");
  }
  EXPECT_ERROR(matte({.inputs = {"link.mov"}, .keys = {"in.mov"}, .file = overwrite}), "is an input");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"scene/%d.png"}, .file = overwrite}), "is an input");
  EXPECT_ERROR(matte({.inputs = {"in.mov", "in_matte.mov"}, .file = overwrite}), "is an input");
  EXPECT_EQ(read_file("in.mov"), read_file("set.mov"));
}

TEST_F(Safety, TwoOutputsNeverShareAName) {
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"a.mkv"}, .keys = {"./a.mkv"}}), "two outputs");
  EXPECT_ERROR(matte({.inputs = {"scene/0.png", "scene/1.png"}, .outputs = {"a.png"}}), "{name}");
  EXPECT_EQ(files(), "");
}

TEST_F(Safety, AFileIsReplacedOnlyWithOverwrite) {
  shell("mkdir out; echo old | tee a.mov a.partial.mov out/0004.png");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"new.mov", "a.mov"}}), "a.mov already exists; add --overwrite");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"out/%04d.png"}}), "0004.png already exists");
  EXPECT_EQ(files(), "a.mov a.partial.mov out/0004.png ");
  matte({.inputs = {"scene"}, .outputs = {"a.mov", "out/%04d.png"}, .file = {.overwrite = true}});
  EXPECT_EQ(decode("a.mov").size(), kSceneFrames);
  EXPECT_EQ(decode("out/%04d.png").size(), kSceneFrames);
  EXPECT_EQ(read_file("a.partial.mov"), "old\n");
}

TEST_F(Safety, AFileThatAppearsDuringTheJobIsNotReplaced) {
  const JobResult result = try_matte({.inputs = {"scene"}, .outputs = {"a.mov"}},
                                     {.progress = [&](auto, auto) { folder.write("a.mov", "theirs"); }});
  EXPECT_THAT(result.failure, HasSubstr("a.mov appeared"));
  EXPECT_EQ(read_file("a.mov"), "theirs");
  EXPECT_EQ(decode("a.partial.mov").size(), kSceneFrames);
}

TEST_F(Safety, AFormatThatCannotHoldTheResultSuggestsOneThatCan) {
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"a.mp4"}}), "cannot hold transparency: use .mov");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"a.mov"}, .file = {.codec = Codec::hevc}}),
               "cannot hold transparency");
  EXPECT_ERROR(matte({.inputs = {"scene/0.png"}, .outputs = {"a.jpg"}}), "use .png");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"a.gif"}}), "use .mov");
  EXPECT_ERROR(matte({.inputs = {"scene"}, .outputs = {"a.png"}}), "a/%04d.png");
  EXPECT_EQ(files(), "");
}

TEST_F(Safety, AnInterruptedJobLeavesPlayableFilesUnderOtherNames) {
  ffmpeg("-f lavfi -i testsrc2=s=96x64:d=4 -f lavfi -i sine=d=4 in.mp4");
  folder.write("a.mov", "old");
  std::atomic<int64_t> written = 0;
  const JobResult result = try_matte({.inputs = {"in.mp4"},
                                      .outputs = {"a.mov", "a.mp4", "a.webm", "a/%d.png"},
                                      .job = {.background = "red"},
                                      .file = {.overwrite = true}},
                                     {[&](int64_t done, auto) { written = done; }, [&] { return written >= 20; }});
  EXPECT_EQ(result.failure, "interrupted");
  EXPECT_THAT(result.frames, testing::AllOf(testing::Ge(20), testing::Lt(30)));
  for (const SinkReport& output : result.outputs) {
    EXPECT_THAT(output.location, HasSubstr(".partial."));
    EXPECT_EQ(output.frames, result.frames);
    EXPECT_EQ(decode(output.location).size(), result.frames);
  }
  EXPECT_EQ(read_file("a.mov"), "old");
  EXPECT_FALSE(exists(folder / "a.mp4") || exists(folder / "a/0.png"));
}

TEST_F(Safety, AFileCanBePlayedWhileItIsStillBeingWritten) {
  ffmpeg("-f lavfi -i testsrc2=s=96x64:d=3 -f lavfi -i sine=d=3 in.mp4");
  const auto snapshot = [&](int64_t done, auto) {
    if (done == 60) shell("cp a.partial.mov killed.mov; cp a.partial.mkv killed.mkv");
  };
  EXPECT_EQ(try_matte({.inputs = {"in.mp4"}, .outputs = {"a.mov", "a.mkv"}}, {snapshot}).failure, "");
  EXPECT_GE(decode("killed.mov").size(), 40);
  EXPECT_GE(decode("killed.mkv").size(), 40);
}

TEST_F(Safety, ADamagedInputGivesTheFramesBeforeTheDamage) {
  const std::string cut = "head -c $(($(stat -c %s whole.$e) * 2 / 3)) whole.$e > in.$e";
  const std::string scribble =
      "cp whole.$e in.$e; head -c 3000 /dev/zero | tr '\\0' U | dd of=in.$e bs=1 seek=$(($(stat -c %s whole.$e) * 2 / "
      "3)) conv=notrunc";
  for (const std::string extension : {"mp4", "mkv", "avi", "ts"}) {
    ffmpeg("-f lavfi -i testsrc2=s=96x64:d=8 -c:v libx264 -crf 10 -movflags +faststart whole." + extension);
    for (const std::string& damage : {cut, scribble}) {
      if (extension == "ts" && damage == cut) continue;  // A broadcast stream may end anywhere.
      SCOPED_TRACE(text("{}: {}", extension, damage));
      shell(text("rm -f a.*; e={}; {}", extension, damage));
      const JobResult result = try_matte({.inputs = {"in." + extension}, .outputs = {"a.mov"}});
      EXPECT_THAT(result.failure, HasSubstr(text("in.{} is damaged at frame {}", extension, result.frames)));
      EXPECT_THAT(result.frames, testing::AllOf(testing::Gt(110), testing::Lt(145)));
      ASSERT_FALSE(exists(folder / "a.mov"));
      const std::vector<double> times = frame_times("a.partial.mov");
      ASSERT_EQ(times.size(), result.frames);
      EXPECT_NEAR(times.back() - times.front(), (result.frames - 1) / 25.0, 1e-3);
    }
  }
}

TEST_F(Safety, AClipWithSoundIsDamagedWhereverItIsCut) {
  ffmpeg("-f lavfi -i testsrc2=s=96x64:d=1 -f lavfi -i sine=d=1 -movflags +faststart whole.mov");
  std::istringstream starts(probe("whole.mov", "a", "packet=pos"));
  const std::vector<int64_t> sound{std::istream_iterator<int64_t>(starts), {}};
  for (const int64_t bytes : {sound.at(20), sound.at(20) + 10}) {
    shell(text("rm -f a.*; head -c {} whole.mov > in.mov", bytes));
    EXPECT_THAT(try_matte({.inputs = {"in.mov"}, .outputs = {"a.mov"}}).failure, HasSubstr("cut short")) << bytes;
  }
}

TEST_F(Safety, APhotoThatIsCutShortIsRefused) {
  ffmpeg("-f lavfi -i testsrc2=s=320x240 -frames 1 whole.jpg");
  shell("head -c $(($(stat -c %s whole.jpg) / 2)) whole.jpg > in.jpg");
  EXPECT_ERROR(matte({.inputs = {"in.jpg"}}), "in.jpg");
}

TEST_F(Safety, ABrokenImageInASequenceIsNamed) {
  shell("truncate -s 200 scene/4.png");
  const JobResult result = try_matte({.inputs = {"scene"}});
  EXPECT_THAT(result.failure, HasSubstr("scene/4.png"));
  EXPECT_EQ(decode("scene_matte.partial.mov").size(), 4);
}

}  // namespace
}  // namespace stagekey::test
