// However a clip is stored, the network is shown the same pictures.
#include <array>

#include "frame/convert.h"
#include "frame/resize.h"
#include "io/pictures.h"
#include "io/still.h"
#include "workshop.h"

namespace stagekey::test {
namespace {

using Input = Workshop;

struct Storage {
  const char* name;
  const char* arguments;
  const char* file;
  double tolerance;
};

// What FFmpeg's own rounding and halved chroma cost the scene. A wrong matrix or range costs twice as much.
constexpr double kYcbcr = 2;

// Each is written as FFmpeg's own conversion of the scene.
const auto kStorages = std::to_array<Storage>({
    {"Rgb", "-c:v ffv1", "in.mkv", 0},
    {"Rgb10", "-c:v ffv1 -pix_fmt gbrp10le", "in.mkv", 0.5},
    {"Rgb16", "-c:v png -pix_fmt rgb48be", "in.mov", 0.6},
    {"Rgba", "-c:v qtrle -pix_fmt argb", "in.mov", 0},
    {"Bt601", "-vf scale=out_color_matrix=smpte170m,format=yuv420p -qp 0", "in.mp4", kYcbcr},
    {"Bt709", "-vf scale=out_color_matrix=bt709,format=yuv420p -qp 0", "in.mp4", kYcbcr},
    {"Bt2020", "-vf scale=out_color_matrix=bt2020,format=yuv420p10le -c:v ffv1", "in.mkv", kYcbcr},
    {"Untagged", "-vf scale=out_color_matrix=bt601,format=yuv420p,setparams=colorspace=unknown:range=unknown -qp 0",
     "in.mp4", kYcbcr},
    {"FullRange", "-vf scale=out_color_matrix=bt709:out_range=pc,format=yuv420p -qp 0", "in.mp4", kYcbcr},
    {"FullRange10", "-vf scale=out_color_matrix=bt709:out_range=pc,format=yuv444p10le -c:v ffv1", "in.mkv", kYcbcr},
    {"MotionJpeg", "-c:v mjpeg -q:v 1 -qmin 1 -pix_fmt yuvj422p", "in.avi", kYcbcr},
    {"Yuv411", "-c:v ffv1 -pix_fmt yuv411p", "in.mkv", kYcbcr},
    {"Yuv422p10", "-c:v prores -profile:v 3 -pix_fmt yuv422p10le", "in.mov", kYcbcr},
    {"Yuv444p12", "-c:v ffv1 -pix_fmt yuv444p12le", "in.mkv", kYcbcr},
    {"Yuv444p16", "-c:v ffv1 -pix_fmt yuv444p16le", "in.mkv", kYcbcr},
    {"Packed422", "-c:v rawvideo -pix_fmt uyvy422", "in.avi", kYcbcr},
    {"Nv12", "-c:v rawvideo -pix_fmt nv12", "in.nut", kYcbcr},
    {"Vp9", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuv420p", "in.webm", kYcbcr},
    {"TransportStream", "-pix_fmt yuv420p -c:v libx264 -crf 4", "in.ts", kYcbcr},
    {"BareH264", "-pix_fmt yuv420p -crf 4", "in.h264", kYcbcr},
    {"Pq",
     "-vf "
     "setparams=color_trc=bt709:color_primaries=bt709,scale=out_transfer=smpte2084:out_primaries=bt2020:out_color_"
     "matrix=bt2020,format=yuv444p10le -c:v ffv1",
     "in.mkv", kYcbcr},
    {"Hlg",
     "-vf "
     "setparams=color_trc=bt709:color_primaries=bt709,scale=out_transfer=arib-std-b67:out_primaries=bt2020:out_color_"
     "matrix=bt2020,format=yuv444p10le -c:v ffv1",
     "in.mkv", kYcbcr},
    {"CoverArt",
     "-i scene/5.png -map 1 -map 0 -c:v:0 png -disposition:v:0 attached_pic -c:v:1 libx264 -pix_fmt:v:1 yuv420p -qp 0",
     "in.mp4", kYcbcr},
    {"DataTracks",
     "-i <(printf '1\\n00:00:00,000 --> 00:00:00,100\\nhello\\n') -map 1 -map 0 -c:s mov_text -c:v png -timecode "
     "01:00:00:00",
     "in.mov", 0},
    {"AwkwardName", "-c:v png -f mov", "http:Café d'été [1] 100%d.MOV", 0},
});

class Stored : public Workshop, public testing::WithParamInterface<size_t> {};

TEST_P(Stored, GivesTheCleanPictures) {
  const Storage& storage = kStorages.at(GetParam());
  film(text("{} {}", storage.arguments, quote(std::string("file:") + storage.file)));
  const std::vector<Frame> frames = read_input(storage.file);
  expect_scene(frames, storage.tolerance);
  for (const Frame& frame : frames) EXPECT_NEAR(frame.seconds, frame.index / 25.0, 1e-6);
}

INSTANTIATE_TEST_SUITE_P(Input, Stored, testing::Range(size_t{0}, kStorages.size()),
                         [](const auto& test) { return kStorages.at(test.param).name; });

TEST_F(Input, UntaggedHighDefinitionIsBt709) {
  film(
      "-frames 1 -vf scale=1280:720:out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown -c:v ffv1 "
      "in.mkv");
  EXPECT_LT(difference(resize(read_input("in.mkv").at(0).colour, kScene), scene(0)).mean, 1.5);
}

TEST_F(Input, GreyIsShownAsGreyAndKeepsItsValuesWhenAskedFor) {
  for (const PixelFormat format : {PixelFormat::grey8, PixelFormat::grey16}) {
    const Image grey = noise_image(kScene, format);
    folder.write("grey.png", encode_png(grey));
    ffmpeg("-i grey.png -c:v ffv1 grey.mkv");
    EXPECT_EQ(difference(read_picture("grey.mkv", format), grey).largest, 0);
    EXPECT_EQ(difference(read_input("grey.mkv").at(0).colour, convert(grey, PixelFormat::rgb16)).largest, 0);
  }
  ffmpeg("-i grey.png -vf scale=out_range=tv,format=yuv420p,extractplanes=y,setparams=range=tv -c:v ffv1 limited.mkv");
  EXPECT_LT(difference(read_input("limited.mkv").at(0).colour, read_picture("grey.png", PixelFormat::rgb8)).mean, 1);
}

TEST_F(Input, RotationAndMirrorTagsAreApplied) {
  film("-frames 1 -c:v png plain.mov");
  for (const int angle : {0, 90, 180, 270}) {
    for (const char* mirror : {"", "-display_hflip"}) {
      ffmpeg(text("-display_rotation {} {} -i plain.mov -c copy turned.mov", angle, mirror));
      const Size size = angle % 180 == 0 ? kScene : Size{kScene.height, kScene.width};
      EXPECT_EQ(difference(read_input("turned.mov").at(0).colour, decode("turned.mov", size).at(0)).largest, 0)
          << angle << mirror;
    }
  }
}

TEST_F(Input, ExifOrientationIsApplied) {
  // How a camera stores an upright scene under each value of the tag.
  const std::array stored{"null",
                          "hflip",
                          "hflip,vflip",
                          "vflip",
                          "transpose=cclock_flip",
                          "transpose=cclock",
                          "transpose=clock_flip",
                          "transpose=clock"};
  for (size_t i = 0; i < stored.size(); ++i) {
    std::string jpeg = ffmpeg(text("-i scene/0.png -vf {} -pix_fmt yuvj444p -q:v 1 -qmin 1 -f mjpeg -", stored.at(i)));
    using namespace std::string_literals;
    jpeg.insert(2, "\xff\xe1\0\42Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0"s + static_cast<char>(i + 1) +
                       std::string(6, '\0'));
    folder.write("photo.JPG", jpeg);
    EXPECT_LT(difference(read_input("photo.JPG").at(0).colour, scene(0)).mean, 1) << "orientation " << i + 1;
  }
}

TEST_F(Input, AnamorphicIsShownWithSquarePixelsAndWrittenAsStored) {
  film("-vf scale=72:64,setsar=4/3 -c:v png in.mov");
  expect_scene(read_input("in.mov"), 0.7);
  matte({.inputs = {"in.mov"}, .outputs = {"out.mkv", "out.mov"}});
  for (const char* file : {"out.mkv", "out.mov"})
    EXPECT_EQ(probe(file, "v", "stream=width,height,sample_aspect_ratio"), "72 64 4:3 ");
  const Image written = decode("out.mkv", {72, 64}).at(0);
  const Image stored = decode("in.mov", {72, 64}).at(0);
  EXPECT_LT(difference(alpha_of(written.view(), PixelFormat::grey8),
                       resize(alpha_of(scene_cut_out(0).view(), PixelFormat::grey8), {72, 64}))
                .mean,
            1);
  for (int x = 14; x < 28; ++x) EXPECT_EQ(level(written, x, 26, 0), level(stored, x, 26, 0));
}

TEST_F(Input, LinearExrIsShownAsItsStandardRangeTwin) {
  const std::string curve = "'65535*pow((val/65535+0.055)/1.055,2.4)'";
  shell("mkdir linear");
  film(text(
      "-vf \"format=rgb48le,lutrgb=r={0}:g={0}:b={0},format=gbrp16le,format=gbrpf32le\" -format half linear/%04d.exr",
      curve));
  expect_scene(read_input("linear"), 1);
}

TEST_F(Input, InterlacedGivesOneCombFreeFrameForEach) {
  // The second field of each frame is from three steps later.
  ffmpeg(
      "-i scene/%d.png -stream_loop 1 -i scene/%d.png -filter_complex "
      "\"[1]trim=start_frame=3:end_frame=9,setpts=PTS-STARTPTS[late];"
      "[0][late]blend=all_expr='if(mod(Y,2),B,A)',format=yuv444p,setfield=tff\" -flags +ildct -crf 1 in.mp4");
  EXPECT_GT(difference(decode("in.mp4").at(2), scene(2)).mean, 2.5);
  const std::vector<Frame> frames = read_input("in.mp4");
  expect_scene(frames, 1.2);
  EXPECT_DOUBLE_EQ(frames.at(5).seconds, 0.2);
}

TEST_F(Input, ASizeChangeMidStreamKeepsTheFirstSizeAndTheClock) {
  for (const std::string codec : {"mpeg2video -q:v 1 -qmin 1", "libx264 -crf 4", "libx265 -crf 4"}) {
    SCOPED_TRACE(codec);
    film("-frames 3 -pix_fmt yuv420p -c:v " + codec + " a.ts");
    film("-vf trim=start_frame=3,setpts=PTS-STARTPTS,scale=192:128 -r 25 -pix_fmt yuv420p -c:v " + codec + " b.ts");
    shell("cat a.ts b.ts > in.ts");
    expect_scene(read_input("in.ts"), kYcbcr);
    matte({.inputs = {"in.ts"}, .file = {.overwrite = true}});
    EXPECT_THAT(frame_times("in_matte.mov"), testing::ElementsAre(0, 0.04, 0.08, 0.12, 0.16, 0.2));
  }
}

TEST_F(Input, FoldersAndPatternsSortByNumberAndIgnoreStrayFiles) {
  shell(
      "mkdir -p 'my shot/sub.png'; for i in 0 1 2 3 4 5; do cp scene/$i.png \"my shot/f$((i * i + 97)).PNG\"; done; cd "
      "'my shot';"
      "cp f97.PNG poster.png; cp f97.PNG f1.partial.PNG; echo junk | tee notes.txt Thumbs.db ._f98.PNG .DS_Store");
  expect_scene(read_input("my shot"), 0);
  expect_scene(read_input("my shot/f%d.PNG"), 0);
  shell(
      "mkdir padded; for i in 0 1 2 3 4 5; do cp scene/$i.png padded/100$i.png; done; cp scene/0.png padded/1001b.png");
  expect_scene(read_input("padded/%04d.png"), 0);
  matte({.inputs = {"padded/%04d.png"}, .outputs = {"out/%04d.png"}, .job = {.frames = {2, 3}}});
  EXPECT_EQ(shell("ls out"), "1002.png\n1003.png\n");
}

TEST_F(Input, NumberedPicturesKeepTheirNumbersAcrossAGap) {
  shell("mkdir gap; cp scene/0.png gap/12.png; cp scene/1.png gap/13.png; cp scene/2.png gap/40.png");
  matte({.inputs = {"gap"}, .outputs = {"out/%d.png"}});
  EXPECT_EQ(shell("ls out"), "12.png\n13.png\n40.png\n");
  EXPECT_ERROR(matte({.inputs = {"gap"}, .outputs = {"out/%d.png"}, .job = {.frames = {2, 2}}}), "40.png already");
}

TEST_F(Input, APercentSignInANameIsNoFrameNumber) {
  shell("cp scene/0.png 50%done.png");
  matte({.inputs = {"50%done.png"}});
  EXPECT_TRUE(exists(folder / "50_done_matte.png"));
}

TEST_F(Input, APhotoGivesAPng) {
  folder.write("me.jpg", encode_jpeg(scene(0)));
  matte({.inputs = {"me.jpg"}});
  const Image cut_out = decode("me_matte.png").at(0);
  EXPECT_EQ(level(cut_out, 28, 26, 3), 255);
  EXPECT_EQ(level(cut_out, 90, 60, 3), 0);
}

TEST_F(Input, APhotoWithASecondPictureAttachedIsOneFrame) {
  folder.write("phone.jpg", encode_jpeg(scene(0)) + encode_jpeg(resize(scene(1), {24, 16})));
  EXPECT_EQ(matte({.inputs = {"phone.jpg"}}).frames, 1);
}

TEST_F(Input, SeekingFindsTheSameFramesAsDecodingThrough) {
  for (const std::string file : {"in.mp4", "in.mkv", "in.ts", "in.avi"}) {
    ffmpeg("-f lavfi -i testsrc2=s=64x48:d=6 -c:v libx264 -g 20 -bf 3 -x264-params open-gop=1 " + file);
    const std::vector<Frame> all = read_input(file);
    for (const int first : {1, 79, 100, 149}) {
      const std::vector<Frame> part = read_input(file, {first});
      ASSERT_EQ(part.size(), 150 - first) << file;
      EXPECT_EQ(part[0].index, first);
      EXPECT_EQ(part[0].seconds, all.at(first).seconds) << file;
      EXPECT_EQ(difference(part[0].colour, all.at(first).colour).largest, 0) << file << first;
    }
  }
}

TEST_F(Input, WhatIsNotFootageIsNamedWithTheCause) {
  shell("mkdir empty; : > nothing.mp4; echo hello > text.mov; echo hello > text.png; echo hello > text.exr");
  ffmpeg("-f lavfi -i sine=d=0.1 -i scene/0.png -map 0 -map 1 -c:v copy -disposition:v attached_pic song.m4a");
  EXPECT_ERROR(read_input("absent.mp4"), "absent.mp4: no such file");
  EXPECT_ERROR(read_input("empty"), "holds no pictures");
  EXPECT_ERROR(read_input("empty/%04d.png"), "no file matches");
  EXPECT_ERROR(read_input("song.m4a"), "song.m4a: it holds no video");
  for (const char* file : {"nothing.mp4", "text.mov", "text.png", "text.exr"}) EXPECT_ERROR(read_input(file), file);
  EXPECT_ERROR(matte({.inputs = {"scene"}, .job = {.frames = {6}}}), "has no frame 6");
  EXPECT_FALSE(exists(folder / "scene_matte.partial.mov"));
}

TEST_F(Input, FramesPastTheLimitAreRefused) {
  ffmpeg("-f lavfi -i color=s=16386x2 -frames 1 wide.png -frames 1 -c:v ffv1 -level 1 wide.mkv -frames 1 wide.exr");
  // Only headers, which promise gigabytes.
  folder.write("huge.y4m", "YUV4MPEG2 W17000 H15000 F25:1 C444\nFRAME\n");
  folder.write("huge.ppm", "P6 60000 60000 255\n" + std::string(64, 'x'));
  for (const char* file : {"wide.png", "wide.mkv", "wide.exr", "huge.y4m", "huge.ppm"})
    EXPECT_ERROR(read_input(file), "16384") << file;
  ffmpeg("-f lavfi -i color=s=16384x2 -frames 1 widest.png");
  EXPECT_EQ(matte({.inputs = {"widest.png"}}).frames, 1);
}

}  // namespace
}  // namespace stagekey::test
