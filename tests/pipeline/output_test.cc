// What the outputs hold, as other programs read it.
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/resize.h"
#include "io/pictures.h"
#include "io/still.h"
#include "workshop.h"

namespace stagekey::test {
namespace {

using Output = Workshop;
using testing::DoubleNear;
using testing::Pointwise;

Image key_of(const Image& rgba) { return alpha_of(rgba.view(), PixelFormat::grey16); }

Image flat(std::array<uint8_t, 3> colour, Size size = kScene) {
  Image pixel({1, 1}, PixelFormat::rgb8);
  std::ranges::copy(colour, pixel.mutable_view().data);
  return resize(convert(pixel, PixelFormat::rgba8), size);
}

// Any green left in the edge shows up against this.
Image over_magenta(const Image& rgba) {
  return over(convert(rgba, PixelFormat::rgba8).view(), flat({255, 0, 255}, rgba.size()).view());
}

TEST_F(Output, OnePassGivesEveryFormatWithStraightAlphaAndCleanEdges) {
  const JobResult result = matte({.inputs = {"scene"}, .outputs = {"a.mov", "a.webm", "a.mkv", "png/%04d.png"}});
  struct Expected {
    const char* file;
    const char* stream;
    Difference allowed;
  };
  const std::array<Expected, 4> formats{{{"a.mov", "prores ap4h yuva444p12le ", {0.2, 3}},
                                         {"a.webm", "vp9 [0][0][0][0] yuv420p 1 ", {1.5, 40}},
                                         {"a.mkv", "ffv1 [0][0][0][0] bgra ", {0.1, 2}},
                                         {"png/%04d.png", "png [0][0][0][0] rgba ", {0.1, 2}}}};
  for (const auto& [file, stream, allowed] : formats) {
    EXPECT_EQ(probe(file, "v", "stream=codec_name,codec_tag_string,pix_fmt:stream_tags=alpha_mode"), stream);
    const std::vector<Image> frames = decode(file);
    ASSERT_EQ(frames.size(), kSceneFrames);
    for (int i = 0; i < kSceneFrames; ++i) {
      const Difference error = difference(over_magenta(frames[i]), over_magenta(scene_cut_out(i)));
      EXPECT_LE(error.mean, allowed.mean) << file;
      EXPECT_LE(error.largest, allowed.largest) << file;
    }
  }
  for (const SinkReport& output : result.outputs) EXPECT_EQ(output.alpha, "straight");
}

TEST_F(Output, FillAndKeyMakeTheCutOut) {
  matte({.inputs = {"scene"},
         .outputs = {"both.mkv"},
         .keys = {"key.mkv", "key.mov", "key.mp4", "key/%d.png"},
         .fills = {"fill.mkv", "fill.mov"}});
  const Image both = decode("both.mkv").at(3);
  EXPECT_EQ(probe("key.mkv", "v", "stream=codec_name,pix_fmt"), "ffv1 gray ");
  EXPECT_EQ(difference(decode("key.mkv").at(3), key_of(both)).largest, 0);
  EXPECT_EQ(difference(decode("key/%d.png").at(3), key_of(both)).largest, 0);
  EXPECT_LT(difference(decode("key.mov").at(3), key_of(both)).mean, 0.3);
  EXPECT_LT(difference(decode("key.mp4").at(3), key_of(both)).mean, 1);
  EXPECT_EQ(difference(decode("fill.mkv").at(3), make_opaque(both.view())).largest, 0);
  EXPECT_LT(difference(decode("fill.mov").at(3), make_opaque(both.view())).mean, 0.5);
}

TEST_F(Output, ExrIsHalfLinearAndPremultiplied) {
  EXPECT_EQ(matte({.inputs = {"scene/0.png"}, .outputs = {"a.exr"}}).outputs.at(0).alpha, "premultiplied");
  EXPECT_EQ(shell("exrheader a.exr | grep -o '[A-Za-z.]*, [0-9]*-bit [a-z-]*' | tr '\\n' ';'"),
            "A, 16-bit floating-point;B, 16-bit floating-point;G, 16-bit floating-point;R, 16-bit floating-point;");
  // OpenEXR's own tool reads the pixels and writes them uncompressed, a row at a time, each channel in turn.
  shell("exrmetrics -z none -o plain.exr a.exr");
  const std::string bytes = read_file("plain.exr");
  const auto sample = [&](int x, int y, int plane) {
    const size_t row_bytes = 8 + 4 * kScene.width * 2;
    uint16_t half = 0;
    std::memcpy(&half, &bytes.at(bytes.size() - (kScene.height - y) * row_bytes + 8 + (plane * kScene.width + x) * 2),
                2);
    return half == 0 ? 0 : std::ldexp(1024 + (half & 1023), (half >> 10) - 25);
  };
  const Image truth = scene_cut_out(0);
  for (int x = 0; x < kScene.width; ++x) {
    const double alpha = level(truth, x, 26, 3) / 255;
    EXPECT_NEAR(sample(x, 26, 0), alpha, 0.005);
    EXPECT_NEAR(sample(x, 26, 3), alpha * std::pow((level(truth, x, 26, 0) / 255 + 0.055) / 1.055, 2.4), 0.004);
  }
}

TEST_F(Output, ExrHasZWhenThereIsDepth) {
  Image millimetres({2, 1}, PixelFormat::grey16);
  std::ranges::copy(std::array<uint16_t, 2>{0, 2500}, millimetres.mutable_view().row<uint16_t>(0));
  Deliverables outputs({{Layer::cut_out, {.path = "a.exr"}}}, "", {.timecode = "10:00:00:05"}, false);
  outputs.write({.colour = scene(0)}, {.rgba = scene_cut_out(0), .depth = DepthMap{millimetres}});
  outputs.close();
  outputs.publish();
  EXPECT_THAT(shell("exrheader a.exr"),
              testing::AllOf(HasSubstr("Z, 32-bit floating-point"), HasSubstr("10:00:00:05")));
  shell("exrmetrics -z none -o plain.exr a.exr");
  const std::string bytes = read_file("plain.exr");
  std::array<float, kScene.width> last_row{};
  std::memcpy(last_row.data(), &bytes.at(bytes.size() - sizeof last_row), sizeof last_row);
  EXPECT_EQ(last_row.front(), 0);
  EXPECT_FLOAT_EQ(last_row.back(), 2.5F);
}

TEST_F(Output, ChromiumSeesTheWebmsAlpha) {
  if (run_shell(".", "command -v chromium").status != 0) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs chromium";
    GTEST_SKIP() << "needs chromium";
  }
  film("-f lavfi -i sine=d=0.24 -c:v png in.mov");
  matte({.inputs = {"in.mov"}, .outputs = {"a.webm"}});
  // The page's load waits for the video's first frame.
  folder.write("page.html", text(R"html(<canvas width=96 height=64></canvas><video preload=auto muted onloadeddata="
      const pen = document.querySelector('canvas').getContext('2d');
      pen.drawImage(this, 0, 0);
      document.title = [...pen.getImageData(0, 26, 96, 1).data].join(' ')" src="data:video/webm;base64,{}"></video>)html",
                                 shell("base64 -w0 a.webm")));
  std::istringstream values(shell(
      "HOME=$PWD timeout 300 chromium --headless --no-sandbox --disable-gpu --no-first-run "
      "--disable-background-networking "
      "--disable-component-update --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile "
      "--dump-dom file://$PWD/page.html | sed -n 's|.*<title>\\(.*\\)</title>.*|\\1|p'"));
  const Image truth = scene_cut_out(0);
  for (int x = 0; x < kScene.width; ++x) {
    std::array<int, 4> pixel{};
    ASSERT_TRUE(values >> pixel[0] >> pixel[1] >> pixel[2] >> pixel[3]);
    EXPECT_NEAR(pixel[3], level(truth, x, 26, 3), 8) << x;
    for (int c = 0; c < 3 && pixel[3] > 100; ++c) EXPECT_NEAR(pixel[c], level(truth, x, 26, c), 8) << x;
  }
}

TEST_F(Output, OpaquePixelsAreTheSourcesAtItsDepth) {
  // Red equals green, so the stand-in finds all of it opaque.
  Image deep = noise_image(kScene, PixelFormat::rgb16);
  for (int y = 0; y < kScene.height; ++y) {
    for (int x = 0; x < kScene.width; ++x)
      deep.mutable_view().row<uint16_t>(y)[3 * x + 1] = deep.view().row<uint16_t>(y)[3 * x];
  }
  folder.write("deep.png", encode_png(deep));
  for (const std::string transfer : {"bt709", "smpte2084", "arib-std-b67"}) {
    ffmpeg(text("-i deep.png -vf format=gbrp16le,setparams=color_trc={} -c:v ffv1 in.mkv", transfer));
    matte({.inputs = {"in.mkv"}, .outputs = {"a.mkv", "a/%d.png"}, .file = {.overwrite = true}});
    EXPECT_EQ(difference(decode("a.mkv").at(0), deep).largest, 0) << transfer;
    EXPECT_EQ(difference(decode("a/0.png").at(0), deep).largest, 0) << transfer;
  }
}

TEST_F(Output, OpaquePixelsKeepTenBitLumaThroughProres) {
  // The ramp runs from below black to above white, as cameras record.
  ffmpeg("-f lavfi -i \"nullsrc=s=1000x16,format=yuv422p10le,geq=lum=X+12:cb=512:cr=512\" -frames 1 -c:v ffv1 in.mkv");
  matte({.inputs = {"in.mkv"}, .outputs = {"a.mov"}});
  const std::string luma = ffmpeg("-i a.mov -f rawvideo -");
  double worst = 0;
  for (size_t x = 0; x < 1000; ++x) {
    uint16_t twelve_bits = 0;
    std::memcpy(&twelve_bits, &luma.at(2 * x), 2);
    worst = std::max(worst, std::abs(twelve_bits / 4.0 - (x + 12)));
  }
  EXPECT_LE(worst, 1);
}

TEST_F(Output, ATurnedClipKeepsItsSamplesInPlace) {
  film("-frames 1 -vf format=yuv420p -qp 0 plain.mp4");
  ffmpeg("-display_rotation 90 -i plain.mp4 -c copy in.mp4");
  matte({.inputs = {"in.mp4"}, .outputs = {"a.mov", "a.mkv"}});
  const Size size{kScene.height, kScene.width};
  EXPECT_LT(difference(over_magenta(decode("a.mov", size).at(0)), over_magenta(decode("a.mkv", size).at(0))).largest,
            4);
}

TEST_F(Output, LinearHighlightsSurviveInExr) {
  ffmpeg(
      "-f lavfi -i \"nullsrc=s=96x64,format=gbrpf32le,geq=r=X/96:g=X/96:b=Y/64,exposure=3\" -frames 1 -format half "
      "in.exr");
  matte({.inputs = {"in.exr"}});
  const Image source = read_picture("in.exr", PixelFormat::rgba_f32);
  EXPECT_GT(level(source, 95, 0, 0), 7 * 255);
  EXPECT_EQ(difference(read_picture("in_matte.exr", PixelFormat::rgba_f32), source).largest, 0);
}

TEST_F(Output, HdrEdgesLoseTheOldBackgroundToo) {
  const std::string curve =
      "'st(0,pow(pow(val/65535,2.4)*0.0203,0.1593));65535*pow((0.8359+18.8516*ld(0))/(1+18.6875*ld(0)),78.84)'";
  film(text(
      "-vf \"format=rgb48le,lutrgb=r={0}:g={0}:b={0},format=gbrp16le,setparams=color_trc=smpte2084\" -c:v ffv1 in.mkv",
      curve));
  matte({.inputs = {"in.mkv"}, .outputs = {"a.mkv"}});
  const Image cut_out = decode("a.mkv").at(0);
  EXPECT_NEAR(level(cut_out, 48, 26, 3), 128, 4);
  EXPECT_NEAR(level(cut_out, 48, 26, 1), level(cut_out, 48, 26, 0), 1);
  matte({.inputs = {"in.mkv"}, .outputs = {"white.mkv"}, .job = {.background = "white"}});
  EXPECT_NEAR(level(decode("white.mkv").at(0), 90, 60, 0), 0.58 * 255, 1);
}

TEST_F(Output, BitsChoosesThePngsDepth) {
  matte({.inputs = {"scene/0.png"}, .outputs = {"deep.png"}, .file = {.bits = 16}});
  matte({.inputs = {"deep.png"}, .outputs = {"shallow.png"}, .file = {.bits = 8}});
  EXPECT_EQ(probe("deep.png", "v", "stream=pix_fmt"), "rgba64be ");
  EXPECT_EQ(probe("shallow.png", "v", "stream=pix_fmt"), "rgba ");
}

TEST_F(Output, H264AndHevcGoOverAColourOrAPicture) {
  folder.write("set.png", encode_png(resize(flat({255, 0, 255}), {30, 50})));
  matte({.inputs = {"scene"}, .outputs = {"a.mp4", "a.mov"}, .job = {.background = "#ff00ff"}, .file = {.crf = 4}});
  matte({.inputs = {"scene"},
         .outputs = {"b.mp4"},
         .job = {.background = "set.png"},
         .file = {.codec = Codec::hevc, .crf = 4}});
  EXPECT_EQ(probe("a.mp4", "v", "stream=codec_name,pix_fmt"), "h264 yuv420p ");
  EXPECT_EQ(probe("b.mp4", "v", "stream=codec_name,codec_tag_string"), "hevc hvc1 ");
  // The bar is FFmpeg's own encoding of the true composite, since halved chroma blurs such strong colours.
  const Image truth = over_magenta(scene_cut_out(5));
  folder.write("truth.png", encode_png(truth));
  ffmpeg("-i truth.png -vf scale=out_color_matrix=bt709,format=yuv420p -crf 4 truth.mp4");
  const double bar = difference(decode("truth.mp4").at(0), truth).mean + 0.5;
  for (const char* file : {"a.mp4", "b.mp4"}) EXPECT_LT(difference(decode(file).at(5), truth).mean, bar);
  EXPECT_EQ(level(decode("a.mov").at(0), 95, 63, 3), 0);
  EXPECT_ERROR(matte({.inputs = {"scene"}, .job = {.background = "greeen"}}), "is not a file, \"blur\", or a colour");
}

TEST_F(Output, ABackgroundVideoLoopsAtItsOwnSpeed) {
  ffmpeg("-f lavfi -i \"nullsrc=s=8x8:r=12.5,format=gbrp,geq=r=50+100*N:g=0:b=0\" -frames 2 -c:v ffv1 set.mkv");
  matte({.inputs = {"scene"}, .outputs = {"a.mkv"}, .job = {.background = "set.mkv"}});
  std::vector<double> reds;
  for (const Image& frame : decode("a.mkv")) reds.push_back(level(frame, 95, 63, 0));
  EXPECT_THAT(reds, testing::ElementsAre(50, 50, 150, 150, 50, 50));
}

TEST_F(Output, ABlurredPlainWallLooksTheSame) {
  matte({.inputs = {"scene"}, .outputs = {"a.mkv"}, .job = {.background = "blur"}});
  EXPECT_LE(difference(decode("a.mkv").at(2), scene(2)).largest, 1);
}

TEST_F(Output, OddAndPortraitSizesAreKeptWhereTheCodecAllows) {
  for (const Size size : {Size{33, 71}, Size{1, 1}}) {
    film(text("-frames 2 -vf scale={}:{},setsar=1 -c:v png in.mov", size.width, size.height));
    matte({.inputs = {"in.mov"},
           .outputs = {"a.mov", "a.webm", "a.mkv", "a.mp4"},
           .keys = {"key.mkv"},
           .job = {.background = "blur"},
           .file = {.overwrite = true}});
    for (const char* file : {"a.mov", "a.webm", "a.mkv", "key.mkv"}) EXPECT_EQ(decode(file, size).size(), 2);
    EXPECT_EQ(decode("a.mp4", {size.width + 1, size.height + 1}).size(), 2);
  }
}

// With no GPU this meets every hardware codec's refusal, and with one it uses it.
TEST_F(Output, HardwareCodecsGiveTheSameResultOrStandAside) {
  film("-frames 2 -vf scale=1280:720,setsar=1 -pix_fmt yuv420p in.mp4");
  matte({.inputs = {"in.mp4"}, .outputs = {"any.mp4"}, .job = {.background = "blue"}});
  matte({.inputs = {"in.mp4"},
         .outputs = {"cpu.mp4"},
         .job = {.input_options = {.read = {.uses_hardware = false}}, .background = "blue"},
         .file = {.uses_hardware = false}});
  EXPECT_LT(difference(resize(decode("any.mp4", {1280, 720}).at(1), kScene),
                       resize(decode("cpu.mp4", {1280, 720}).at(1), kScene))
                .mean,
            1);
}

TEST_F(Output, EveryFrameKeepsItsTimeAtAVariableRate) {
  ffmpeg(
      "-f lavfi -i testsrc2=s=64x48:d=2 -f lavfi -i sine=d=5 -vf "
      "\"settb=1/90000,setpts=45000+N*3003+N*N*71+mod(N\\,3)*900\" "
      "-fps_mode passthrough -enc_time_base 1/90000 in.mp4");
  matte(
      {.inputs = {"in.mp4"}, .outputs = {"a.mov", "a.mp4", "a.webm"}, .keys = {"a.mkv"}, .job = {.background = "red"}});
  const std::vector<double> times = frame_times("in.mp4");
  ASSERT_EQ(times.size(), 50);
  EXPECT_EQ(times[0], 0.5);
  for (const char* file : {"a.mov", "a.mp4"}) EXPECT_EQ(frame_times(file), times) << file;
  for (const char* file : {"a.webm", "a.mkv"})
    EXPECT_THAT(frame_times(file), Pointwise(DoubleNear(0.00051), times)) << file;
}

class Sounds : public Workshop {
 protected:
  // A track that is silent until a tone starts at one second.
  static constexpr const char* kTone = "-f lavfi -i 'aevalsrc=gte(t\\,1)*sin(3000*t)/2:d=2:s=44100' ";

  double tone_time(const std::string& file, int track) const {
    return std::stod(
        ffmpeg(text("-copyts -i {} -map 0:a:{} -af silencedetect=n=0.1:d=0.1,ametadata=print:file=- -f null - | "
                    "sed -n 's/.*silence_end=//p'",
                    file, track)));
  }
};

TEST_F(Sounds, EveryTrackArrivesInStepInEveryContainer) {
  ffmpeg(
      text("-f lavfi -i testsrc2=s=64x48:d=2 {} -map 0 -map 1 -map 1 -map 1 -c:a:0 aac -c:a:1 pcm_s16le -ac:a:1 6 "
           "-c:a:2 ac3 "
           "-metadata:s:a:1 language=fra in.mov",
           kTone));
  ffmpeg(
      text("-f lavfi -i testsrc2=s=64x48:d=2 {} -map 0 -map 1 -map 1 -map 1 -c:a:0 aac -c:a:1 flac -c:a:2 libopus "
           "-metadata:s:a:1 language=fra in.mkv",
           kTone));
  for (const char* input : {"in.mov", "in.mkv"}) {
    matte({.inputs = {input},
           .outputs = {"a.mov", "a.mp4", "a.webm"},
           .keys = {"a.mkv"},
           .job = {.background = "red"},
           .file = {.overwrite = true}});
    for (const char* file : {"a.mov", "a.mp4", "a.webm", "a.mkv"}) {
      SCOPED_TRACE(text("{} to {}", input, file));
      EXPECT_EQ(probe(file, "a", "stream=channels"), probe(input, "a", "stream=channels"));
      EXPECT_THAT(probe(file, "a:1", "stream_tags=language"), testing::StartsWith("fr"));
      EXPECT_EQ(frame_times(file), frame_times(input));
      for (int track = 0; track < 3; ++track)
        EXPECT_NEAR(tone_time(file, track), tone_time(input, track), 0.003) << track;
    }
    const auto checksum = [&](const char* file) { return ffmpeg(text("-i {} -map 0:a:0 -c copy -f md5 -", file)); };
    for (const char* file : {"a.mov", "a.mp4", "a.mkv"}) EXPECT_EQ(checksum(file), checksum(input)) << file;
  }
}

TEST_F(Sounds, ABroadcastStreamStartsAtZeroWithItsSoundInStep) {
  ffmpeg(
      text("-f lavfi -i testsrc2=s=64x48:d=2 {} -map 0 -map 1 -map 1 -c:v libx264 -c:a:0 aac -c:a:1 mp2 "
           "-output_ts_offset 5000 in.ts",
           kTone));
  matte({.inputs = {"in.ts"}, .outputs = {"a.mov", "a.mkv"}});
  for (const char* file : {"a.mov", "a.mkv"}) {
    const double start = frame_times(file).at(0);
    EXPECT_LT(start, 0.05);
    for (int track = 0; track < 2; ++track) EXPECT_NEAR(tone_time(file, track) - start, 1, 0.015) << file;
  }
}

TEST_F(Sounds, WhatAnEditListHidesStaysHidden) {
  ffmpeg(text("-f lavfi -i testsrc2=s=64x48:d=2 {} whole.mp4", kTone));
  ffmpeg("-ss 0.8 -i whole.mp4 -c copy in.mp4");
  EXPECT_EQ(matte({.inputs = {"in.mp4"}, .outputs = {"a.mov", "a.mkv", "a.webm"}}).frames, 30);
  for (const char* file : {"a.mov", "a.mkv", "a.webm"}) {
    EXPECT_NEAR(tone_time(file, 0), 0.2, 0.003) << file;
    EXPECT_NEAR(std::stod(probe(file, "a", "format=duration")), 1.2, 0.2) << file;
  }
}

TEST_F(Sounds, APartStartsAtZeroWithItsOwnSoundAndTimecode) {
  ffmpeg(text("-f lavfi -i testsrc2=s=64x48:d=2 {} -timecode 01:00:00:00 in.mp4", kTone));
  matte({.inputs = {"in.mp4"}, .outputs = {"a.mov"}, .job = {.frames = {15, 34}}});
  const std::vector<double> times = frame_times("a.mov");
  ASSERT_EQ(times.size(), 20);
  EXPECT_EQ(times[0], 0);
  EXPECT_NEAR(tone_time("a.mov", 0), 0.4, 0.003);
  EXPECT_NEAR(std::stod(probe("a.mov", "a", "format=duration")), 0.8, 0.025);
  EXPECT_EQ(probe("a.mov", "v", "stream_tags=timecode"), "01:00:00:15 ");
}

TEST_F(Output, APartsTimecodeCountsDroppedFrames) {
  ffmpeg(
      "-f lavfi -i testsrc2=s=64x48:d=2 -vf \"select=not(between(n\\,2\\,3))\" -fps_mode passthrough -timecode "
      "01:00:00:00 in.mov");
  matte({.inputs = {"in.mov"}, .outputs = {"a.mov"}, .job = {.frames = {3, 6}}});
  EXPECT_EQ(probe("a.mov", "v", "stream_tags=timecode"), "01:00:00:05 ");
}

TEST_F(Output, TimecodeAndColourTagsAreCarriedOver) {
  ffmpeg(
      "-f lavfi -i testsrc2=s=64x48:r=30000/1001:d=1 -vf "
      "format=yuv420p10le,setparams=colorspace=bt2020nc:color_primaries=bt2020:"
      "color_trc=arib-std-b67:range=tv -timecode '09:59:59;28' -c:v prores in.mov");
  matte({.inputs = {"in.mov"}, .outputs = {"a.mov", "a.mp4", "a.webm", "a.mkv"}, .job = {.background = "red"}});
  for (const std::string file : {"a.mov", "a.mp4", "a.webm", "a.mkv"}) {
    EXPECT_EQ(probe(file, "v", "stream=color_space,color_primaries,color_transfer,r_frame_rate"),
              text("{} arib-std-b67 bt2020 30000/1001 ", file == "a.mkv" ? "gbr" : "bt2020nc"));
    EXPECT_EQ(probe(file, "v", "stream_tags=timecode:format_tags=timecode"), "09:59:59;28 ") << file;
  }
  EXPECT_EQ(probe("a.mp4", "v", "stream=pix_fmt"), "yuv420p10le ");
}

TEST_F(Output, AFullRangeSourceKeepsItsColours) {
  film("-vf scale=out_color_matrix=bt601:out_range=pc,format=yuv444p -c:v ffv1 in.mkv");
  matte({.inputs = {"in.mkv"},
         .outputs = {"a.mov", "a.webm", "a.mp4"},
         .job = {.background = "red"},
         .file = {.crf = 4}});
  for (const char* file : {"a.mov", "a.webm", "a.mp4"}) {
    const Image frame = decode(file).at(0);
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(level(frame, 36, 16, c), level(scene(0), 36, 16, c), 3) << file;
  }
}

TEST_F(Output, SeveralInputsGoToAFolder) {
  film("-c:v png a.mov");
  matte({.inputs = {"a.mov", "scene/", "scene/2.png"}, .outputs = {"out", "web/{name}.webm"}, .keys = {"out/"}});
  EXPECT_EQ(files(),
            "a.mov out/2_alpha.png out/2_matte.png out/a_alpha.mkv out/a_matte.mov out/scene_alpha.mkv "
            "out/scene_matte.mov web/2.webm web/a.webm web/scene.webm ");
}

}  // namespace
}  // namespace stagekey::test
