// composite, calibrate and demo, as users run them. The depth method stands in for the network.
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "io/camera_export.h"
#include "io/data_url.h"
#include "io/pictures.h"
#include "io/set_file.h"
#include "io/still.h"
#include "io/tracking/opentrackio.h"
#include "pipeline/studio/calibration_job.h"
#include "pipeline/studio/studio.h"
#include "render/set_builder.h"
#include "support/errors.h"
#include "support/marker.h"
#include "support/shared_data.h"
#include "support/shell.h"
#include "support/temp_folder.h"

namespace stagekey::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

constexpr Lens kLens{{160, 120}, 150, 150, 79.5, 59.5};

Image plain(Size size, PixelFormat format, const std::function<int(int x, int y, int channel)>& value) {
  Image image(size, format);
  const int channels = channel_count(format);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * channels; ++i) {
      if (bytes_per_channel(format) == 2) {
        image.mutable_view().row<uint16_t>(y)[i] = value(i / channels, y, i % channels);
      } else {
        image.mutable_view().row<uint8_t>(y)[i] = value(i / channels, y, i % channels);
      }
    }
  }
  return image;
}

// An unlit square a metre wide, 4 m ahead and 1.5 m up. Its texture is black with a red top left quarter.
Json square_scene() {
  const std::array<float, 32> data{-.5, .5, 0, -.5, -.5, 0, .5,  .5, 0, .5, -.5, 0, 0, 0, 0, 1, 1, 0, 1, 1,  // Corners.
                                   0,   1,  0, 1.5, -4,  1, 1.5, -4};  // A slide to the right over a second.
  Json scene = Json::parse(R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "extensionsUsed": ["KHR_materials_unlit"], "nodes": [{"mesh": 0, "translation": [0, 1.5, -4]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}}],
    "textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33071, "wrapT": 33071}], "images": [{"uri": "red%20corner.png"}],
    "animations": [{"name": "Slide", "samplers": [{"input": 2, "output": 3}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-0.5, -0.5, 0], "max": [0.5, 0.5, 0]},
                  {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"},
                  {"bufferView": 0, "byteOffset": 80, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1]},
                  {"bufferView": 0, "byteOffset": 88, "componentType": 5126, "count": 2, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 128}], "buffers": [{"byteLength": 128}]})");
  scene["buffers"][0]["uri"] =
      data_url("application/octet-stream", {reinterpret_cast<const char*>(data.data()), sizeof data});
  return scene;
}

std::string red_corner() {
  return encode_png(plain({32, 32}, PixelFormat::rgb8,
                          [](int x, int y, int channel) { return x < 16 && y < 16 && channel == 0 ? 255 : 0; }));
}

class Stage : public testing::Test {
 protected:
  ShellResult run(const std::string& arguments) const {
    return run_shell(folder.path(), quote(STAGEKEY_PROGRAM) + " " + arguments);
  }

  void write(const std::filesystem::path& name, const std::string& bytes) const {
    create_directories((folder / name).parent_path());
    folder.write(name, bytes);
  }

  TempFolder folder;
};

// Five frames of a green block 2 m away in the bottom right corner, before a grey wall.
class Composite : public Stage {
 protected:
  Composite() {
    const auto is_block = [](int x, int y) { return x >= 110 && y >= 70; };
    std::string move;
    for (int i = 0; i < 5; ++i) {
      write(text("clip/{}.png", i), encode_png(plain(kLens.size, PixelFormat::rgb8, [&](int x, int y, int channel) {
              return is_block(x, y) ? 200 * (channel == 1) : 90;
            })));
      write(text("depth/{}.png", i), encode_png(plain(kLens.size, PixelFormat::grey16, [&](int x, int y, int) {
              return is_block(x, y) ? 2000 : 5000;
            })));
      Json sample = Json::parse(to_opentrackio({0, pose_at(i), std::nullopt, kLens}));
      sample.erase("timing");
      move += sample.dump() + "\n";
    }
    write("move.jsonl", move);
    write("set/square.gltf", square_scene().dump());
    write("set/red corner.png", red_corner());
  }

  static Pose pose_at(double frame) { return {{0.1 * frame, 0, 1.5}, to_rotation({.pan = 2 * frame})}; }
  ShellResult composite(const std::string& arguments) const {
    return run("composite clip --depth depth --method depth " + arguments);
  }
  Image picture(const std::string& name) const { return read_picture(folder / name, PixelFormat::rgb8); }

  void expect_failure(const std::string& arguments, int status, const std::string& words) const {
    const ShellResult result = composite(arguments);
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_THAT(result.errors, HasSubstr(words));
    EXPECT_FALSE(exists(folder / "clip_composite.mp4"));
  }
};

TEST_F(Composite, FollowsTheTrackingTheAnimationAndTheStudioFile) {
  write("set/studio.toml", "[set]\nfile = 'square.gltf'\nposition = [0, 0, 9]\n[tracking]\ndelay_ms = -20\n");
  const ShellResult result = composite(
      "--studio set/studio.toml --set-position 0,0,0.1 --tracking move.jsonl --frames 2:4 -o out/%d.png "
      "--export-camera move.chan");
  ASSERT_EQ(result.status, 0) << result.errors;
  for (int frame = 2; frame < 5; ++frame) {
    const Image out = picture(text("out/{}.png", frame));
    EXPECT_LT(glm::distance(find_red_marker(out),
                            Camera{pose_at(frame - 0.5), kLens}.project({-0.25 + frame / 25.0, 4, 1.85})),
              1);
    EXPECT_EQ(level(out, 140, 100, 1), 200);
  }
  EXPECT_THAT(read_file(folder / "move.chan"), testing::StartsWith("1\t0.150000\t1.500000\t"));
}

TEST_F(Composite, DefaultsToTheBuiltInSetAndTakesABackdropAndAStageBox) {
  EXPECT_THAT(composite("").out, HasSubstr("clip_composite.mp4: 5 frames"));
  ASSERT_EQ(
      composite("--set 'set/red corner.png' --stage-box -3,2.5,0,3,3,3 --frames 0:0 -o out.png --alpha key.png").status,
      0);
  EXPECT_EQ(level(picture("out.png"), 10, 10, 0), 255);
  EXPECT_EQ(level(picture("out.png"), 140, 100, 1), 0);
  EXPECT_EQ(level(picture("key.png"), 140, 100, 1), 0);
}

TEST_F(Composite, ARecordingBringsItsOwnPoses) {
  std::string colours;
  std::string depths;
  for (int i = 0; i < 5; ++i) {
    colours += text("{} ../clip/{}.png\n", 100 + 0.04 * i, i);
    depths += text("{} ../depth/{}.png\n", 100 + 0.04 * i, i);
  }
  write("tum/rgb.txt", colours);
  write("tum/depth.txt", depths);
  write("tum/groundtruth.txt", "99 0 0 1.5 -0.7071068 0 0 0.7071068\n101 2 0 1.5 -0.7071068 0 0 0.7071068\n");
  const ShellResult result =
      run("composite tum --method depth --background red --frames 3:4 --export-camera move.chan");
  ASSERT_EQ(result.status, 0) << result.errors;
  EXPECT_THAT(read_file(folder / "move.chan"), testing::StartsWith("1\t1.120000\t1.500000\t"));
}

TEST_F(Composite, NamesWhatIsBrokenOrMissing) {
  write("broken.gltf", square_scene().dump().substr(0, 200));
  expect_failure("--set broken.gltf", 1, "cannot load the set broken.gltf");
  write("bare.gltf", square_scene().dump());
  expect_failure("--set bare.gltf", 1, "red corner.png is missing");
  expect_failure("--set set/square.gltf --animation Jump", 1, "the choices are: Slide, none");
  const std::string move = read_file(folder / "move.jsonl");
  write("short.jsonl", move.substr(0, move.find('\n')));
  expect_failure("--tracking short.jsonl", 1, "short.jsonl does not cover the clip: it has frames 0 to 0, but 0 to 4");
  expect_failure("--tracking set/square.gltf", 1, "set/square.gltf has no poses");
  write("studio.toml", "# A rig\n[tracking]\ndelay = 3\n");
  expect_failure("--studio studio.toml", 1,
                 "line 3 of studio.toml: there is no setting tracking.delay; the nearest is tracking.delay_ms");
  expect_failure("--set-scale 0", 2, "--set-scale");
  expect_failure("--set set/square.gltf --export-camera set/square.gltf --overwrite", 2, "never replaces an input");
  expect_failure("--set set/square.gltf -o 'set/red corner.png' --frames 0:0 --overwrite", 2, "is an input");
}

TEST_F(Composite, ReadsEmbeddedTexturesAndLights) {
  Json scene = square_scene();
  scene["images"][0]["uri"] = data_url("image/png", red_corner());
  scene["extensionsUsed"].push_back("KHR_lights_punctual");
  scene["extensions"]["KHR_lights_punctual"] = Json::parse(
      R"({"lights": [{"type": "spot", "color": [1, 0.5, 0], "intensity": 8, "spot": {"outerConeAngle": 0.5}}]})");
  scene["nodes"].push_back(
      Json::parse(R"({"translation": [0, 3, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}})"));
  scene["scenes"][0]["nodes"].push_back(1);
  const Set set = read_set(folder.write("whole.gltf", scene.dump()));
  EXPECT_EQ(set.pictures.at(0).size(), (Size{32, 32}));
  EXPECT_EQ(set.lights.at(0).intensity, glm::vec3(8, 4, 0));
  EXPECT_EQ(set.lights[0].outer_cone, 0.5);
  EXPECT_EQ(set.nodes.at(set.lights[0].node).position.y, 3);
}

TEST(SkinnedSet, MovesItsLegsAndNotItsPlace) {
  REQUIRE_SHARED("sets/fox");
  Compositor compositor(std::make_shared<Set>(read_set(shared_path("sets/fox/Fox.glb"), "Run")));
  const auto at = [&](double seconds) {
    return compositor.composite(empty_matte(kLens.size), {{{{0, -2.5, 0.4}}, kLens}, seconds},
                                {.placement = {.rotation = {90}, .scale = 0.01}});
  };
  EXPECT_GT(difference(at(0), at(0.4)).mean, 0.5);
  for (const double seconds : {0.0, 0.4})
    EXPECT_LT(glm::distance(find_red_marker(at(seconds)), {kLens.cx, kLens.cy}), 15);
}

TEST_F(Stage, SavingKeepsTheRestOfTheStudioFile) {
  const auto file = folder.write("studio.toml",
                                 "lens.zoom_table = [[1, 64, 48, 50, 50, 32, 24]]\n[tracking] # Kran für A\ndelay_ms = "
                                 "1 # measured\n[set]\nscale = 2");
  save_mount(file, {.delay = 0.04, .offset = {{0, 0.1, 0}}});
  save_lens(file, {.lens = kLens});
  EXPECT_THAT(read_file(file),
              testing::AllOf(HasSubstr("[tracking] # Kran für A\n"), HasSubstr("delay_ms = 40.0 # measured\n")));
  Studio studio;
  read_studio_file(file, studio_settings(studio));
  EXPECT_EQ(studio.rig.lens, kLens);
  EXPECT_EQ(studio.rig.zoom_table.at(1).fx, 50);
  EXPECT_EQ(studio.rig.offset.position.y, 0.1);
  EXPECT_EQ(studio.look.placement.scale, 2);
}

TEST_F(Stage, BlenderProjectsAnExportedCameraAsWeDo) {
  if (!std::filesystem::exists("/usr/bin/blender")) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs Debian's Blender";
    GTEST_SKIP() << "needs Debian's Blender";
  }
  std::vector<CameraKey> keys(10);
  for (int i = 0; i < 10; ++i) {
    keys[i] = {i,
               i / 25.0,
               {{{0.1 * i, -0.2 * i, 1.5 + 0.05 * i}, to_rotation({15.0 - 3 * i, 8.0 - 2 * i, 5.0 * i})},
                {{1920, 1080}, 1300, 1300, 959.5, 539.5}}};
  }
  for (const char* name : {"move.gltf", "move.glb", "move.chan"})
    folder.write(name, encode_camera_move(name, keys, 25));
  // With our environment on the path, Blender would take its Python for its own.
  const ShellResult result =
      run_shell(folder.path(), "env -i HOME=\"$PWD\" PATH=/usr/bin blender -b --python " + quote(BLENDER_SCRIPT) +
                                   " -- move.gltf move.glb move.chan | grep ^SEEN");
  std::istringstream lines(result.out);
  std::string name;
  glm::dvec3 point;
  glm::dvec2 seen;
  int count = 0;
  double worst = 0;
  for (int frame = 0; lines >> name >> name >> frame >> point.x >> point.y >> point.z >> seen.x >> seen.y; ++count) {
    worst = std::max(worst, glm::distance(seen, keys.at(frame).camera.project(point)));
  }
  EXPECT_EQ(count, 90) << result.errors;
  EXPECT_LT(worst, 1);
  std::cout << "worst miss: " << worst << " pixels\n";
}

TEST(CameraExport, UsdHoldsTheZoomAndThePrincipalPoint) {
  const std::vector<CameraKey> keys{{0, 0, {{{1, 2, 3}}, {{360, 180}, 500, 500, 189.5, 94.5}}},
                                    {1, 0.04, {{}, {{360, 180}, 1000, 1000, 179.5, 89.5}}}};
  const std::string file = encode_camera_move("move.usda", keys, 25);
  const auto value = [&](const std::string& attribute, const char* frame) {
    return std::stod(file.substr(file.find(frame, file.find(attribute + ".")) + 3));
  };
  EXPECT_NEAR(value("focalLength", "2: ") / value("horizontalAperture", "2: "), 1000.0 / 360, 1e-9);
  EXPECT_NEAR(value("horizontalApertureOffset", "1: ") / value("horizontalAperture", "1: "), -10.0 / 360, 1e-9);
  EXPECT_NEAR(value("verticalApertureOffset", "1: ") / value("verticalAperture", "1: "), 5.0 / 180, 1e-9);
}

struct SimulatedRig {
  Pose offset;
  double delay = 0;
  double square_metres = 0;
  Lens lens;
};

// A hand-held camera films a board on the wall for three seconds. Its tracker has noise of 0.5 mm and 0.03 degrees.
class Calibrate : public Stage {
 protected:
  void film(const SimulatedRig& rig, double turning = 1) const {
    const auto camera_at = [&](double t) {
      const Pose arm{{0, 2, 1.2},
                     to_rotation({turning * 32 * std::sin(2.3 * t), turning * 26 * std::sin(3.4 * t + 1), 0})};
      return arm * Pose{{0.03 * std::sin(3 * t), -rig.square_metres * (13 + 2 * std::sin(1.7 * t)), 0},
                        to_rotation({turning * 11 * std::sin(4.7 * t), turning * 8 * std::cos(5.9 * t),
                                     turning * 25 * std::sin(2.9 * t)})};
    };
    const Image board = draw_board(96);
    const glm::vec2 size(board.size().width, board.size().height);
    SetBuilder builder;
    const Set::Material print = builder.textured(SetBuilder::glow(0xFFFFFF), board.size(), [&](glm::vec2 place) {
      return glm::vec3(0.03 + 0.7 * level(board, place.x * size.x, place.y * size.y, 0) / 255);
    });
    builder.add_box(SetBuilder::kStage, {{0, 2, 1.2}}, glm::dvec3(size.x, 1, size.y) * rig.square_metres / 96.0, print);
    Compositor camera(std::make_shared<Set>(builder.finish()));
    const Matte nobody = empty_matte(rig.lens.size);
    std::ofstream frames(folder / "frames.raw", std::ios::binary);
    for (int i = 0; i < 75; ++i) {
      const Image picture = camera.composite(nobody, {{camera_at(i / 25.0), rig.lens}}, {});
      frames.write(picture.view().row<char>(0), picture.view().stride * rig.lens.size.height);
    }
    frames.close();
    ASSERT_EQ(run_shell(folder.path(), text("ffmpeg -y -f rawvideo -pix_fmt rgba -s {}x{} -i frames.raw -vf "
                                            "format=yuv420p,noise=c0s=6:c0f=t -preset ultrafast board.mp4",
                                            rig.lens.size.width, rig.lens.size.height))
                  .status,
              0);

    std::mt19937 random(std::lround(1000 * rig.square_metres));
    const auto noise = [&] { return std::normal_distribution<double>()(random); };
    std::string move;
    for (int i = 0; i < 300; ++i) {
      const Pose tremble{0.0005 * glm::dvec3{noise(), noise(), noise()},
                         to_rotation({0.03 * noise(), 0.03 * noise(), 0.03 * noise()})};
      move += to_opentrackio({i / 90.0, camera_at(i / 90.0 - rig.delay) * rig.offset.inverse() * tremble}) + "\n";
    }
    folder.write("move.jsonl", move);
  }

  void expect_recovered(const SimulatedRig& rig) const {
    film(rig);
    const ShellResult result = run("calibrate board.mp4 --tracking move.jsonl --json");
    ASSERT_EQ(result.status, 0) << result.errors;
    Studio studio;
    read_studio_file(folder / "studio.toml", studio_settings(studio));
    const Pose miss = rig.offset.inverse() * studio.rig.offset;
    const double frames = 25 * std::abs(studio.rig.delay - rig.delay);
    const double degrees = glm::degrees(glm::length(to_rotation_vector(miss.rotation)));
    std::cout << "misses: " << frames << " frames, " << 1000 * glm::length(miss.position) << " mm, " << degrees
              << " degrees\n"
              << result.out;
    EXPECT_LT(frames, 0.25);
    EXPECT_LT(glm::length(miss.position), 0.005);
    EXPECT_LT(degrees, 0.2);
    EXPECT_NEAR(studio.rig.lens.value().fx / rig.lens.fx, 1, 0.01);
    EXPECT_LT(Json::parse(result.out)["error_pixels"], 3);
  }
};

TEST_F(Calibrate, RecoversATrackerOnTheHotShoe) {
  expect_recovered({{{0.01, 0.12, -0.09}, to_rotation({1.5, -2, 0.7})},
                    0.087,
                    0.027,
                    {{640, 480}, 560, 560, 325, 233, {-0.15, 0.05}}});
}

TEST_F(Calibrate, RecoversATrackerOnItsSideWithALargerBoard) {
  expect_recovered({{{-0.15, 0.04, 0.2}, to_rotation({100, -60, 85})},
                    -0.213,
                    0.06,
                    {{640, 360}, 470, 470, 316, 184, {0.06, -0.02, 0.001}}});
}

TEST_F(Calibrate, RefusesAMoveThatCannotTell) {
  film({{}, 0, 0.027, {{480, 360}, 420, 420, 240, 180}}, 0.02);
  const ShellResult result = run("calibrate board.mp4 --tracking move.jsonl");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("cannot calibrate from board.mp4"));
  EXPECT_FALSE(exists(folder / "studio.toml"));
}

TEST_F(Calibrate, PrintsABoardAtItsTrueSize) {
  ASSERT_EQ(run("calibrate --board board.svg").status, 0);
  EXPECT_THAT(read_file(folder / "board.svg"), HasSubstr(R"(width="261mm" height="180mm")"));
  EXPECT_THAT(run("calibrate --board board.svg").errors, HasSubstr("--overwrite"));
}

TEST_F(Stage, TheDemoPutsARealPersonInTheSet) {
  REQUIRE_SHARED("footage/desk_540p.mp4");
  const ShellResult result =
      run(text("demo {} --model {} --frames 0:0 -o demo.png --alpha key.png",
               quote(shared_path("footage/desk_540p.mp4")), quote(shared_path("weights/rvm_mobilenetv3_test.pth"))));
  ASSERT_EQ(result.status, 0) << result.errors;
  const Image key = read_picture(folder / "key.png", PixelFormat::grey8);
  EXPECT_EQ(level(key, key.size().width / 2, key.size().height * 3 / 4, 0), 255);
  EXPECT_EQ(level(key, 10, 10, 0), 0);
}

TEST_F(Stage, TheDemoNeedsNoModelAndKeysTheFigureAlone) {
  const ShellResult result = run("demo --model absent.pth --frames 0:0 -o demo.png --alpha key.png");
  ASSERT_EQ(result.status, 0) << result.errors;
  const Image key = read_picture(folder / "key.png", PixelFormat::grey8);
  EXPECT_EQ(level(key, 480, 250, 0), 255);
  for (const glm::ivec2 room : {glm::ivec2(200, 250), glm::ivec2(480, 520), glm::ivec2(800, 400)})
    EXPECT_EQ(level(key, room.x, room.y, 0), 0);
  EXPECT_EQ(read_picture(folder / "demo.png", PixelFormat::rgb8).size(), (Size{1440, 540}));
}

}  // namespace
}  // namespace stagekey::test
