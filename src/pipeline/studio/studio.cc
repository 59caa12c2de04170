#include "pipeline/studio/studio.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"

namespace stagekey {
namespace {

using Setter = std::function<void(const std::string&)>;

std::vector<std::string> split(const std::string& words, char separator) {
  std::istringstream stream(words);
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream >> std::ws, part, separator);) parts.push_back(part);
  return parts;
}

// Those that are left out are zero.
std::vector<double> numbers(const std::string& words, size_t fewest, size_t most, double lowest = -1e5,
                            double highest = 1e5) {
  std::vector<double> values;
  for (const std::string& part : split(words, ',')) {
    std::istringstream stream(part);
    double& value = values.emplace_back();
    if (!(stream >> value) || !(stream >> std::ws).eof() || value < lowest || value > highest) {
      fail<UsageError>("\"{}\" is not a number from {} to {}", part, lowest, highest);
    }
  }
  if (values.size() < fewest || values.size() > most) {
    fail<UsageError>("\"{}\" must be {} number{}", words,
                     fewest == most ? text("{}", most) : text("{} to {}", fewest, most), most > 1 ? "s" : "");
  }
  values.resize(most);
  return values;
}

Setter number(double& target, double lowest, double highest, double unit = 1) {
  return [=, &target](const std::string& words) { target = unit * numbers(words, 1, 1, lowest, highest).front(); };
}

Setter pose(Pose& target) {
  return [&target](const std::string& words) {
    const std::vector<double> v = numbers(words, 3, 6);
    target = {{v[0], v[1], v[2]}, to_rotation({v[3], v[4], v[5]})};
  };
}

// The place of `word` among `choices`, which have bars between them.
size_t choose(const std::string& word, const std::string& choices) {
  const std::vector<std::string> all = split(choices, '|');
  const auto found = std::ranges::find(all, word);
  if (found == all.end()) fail<UsageError>("{} is not one of {}", word, choices);
  return found - all.begin();
}

// From width, height, fx, fy, cx, cy and up to five coefficients.
Lens to_lens(std::span<const double> v) {
  if (std::ranges::min(v.first(4)) < 1 || std::ranges::max(v) > 1e6)
    fail<UsageError>("a lens's size and focal lengths must be from 1 to a million pixels");
  return {{static_cast<int>(v[0]), static_cast<int>(v[1])}, v[2], v[3], v[4], v[5], {v[6], v[7], v[8], v[9], v[10]}};
}

std::string to_words(const Lens& lens) {
  const auto [k1, k2, p1, p2, k3] = lens.distortion;
  return text("{}, {}, {:.3f}, {:.3f}, {:.3f}, {:.3f}, {:.6f}, {:.6f}, {:.6f}, {:.6f}, {:.6f}", lens.size.width,
              lens.size.height, lens.fx, lens.fy, lens.cx, lens.cy, k1, k2, p1, p2, k3);
}

std::vector<Setting> set_settings(Studio& studio) {
  Placement& placement = studio.look.placement;
  Lighting& lighting = studio.look.lighting;
  return {
      {"set.file", "--set", "FILE",
       "A .gltf or .glb scene, or a picture or video as a backdrop; by default the built-in set",
       [&](const std::string& words) { studio.set = words; }},
      {"set.projection", "--projection", "auto|flat|360", "Of a backdrop; auto takes one that is 2:1 for 360 degrees",
       [&](const std::string& words) {
         const size_t choice = choose(words, "auto|flat|360");
         studio.is_panorama = choice == 0 ? std::nullopt : std::optional(choice == 2);
       }},
      {"set.animation", "--animation", "NAME|none", "Which of the scene's animations to play",
       [&](const std::string& words) { studio.animation = words; }},
      {"set.position", "--set-position", "X,Y,Z", "Move the set: metres right, forward and up",
       [&](const std::string& words) {
         const std::vector<double> v = numbers(words, 3, 3);
         placement.position = {v[0], v[1], v[2]};
       }},
      {"set.rotation", "--set-rotation", "PAN[,TILT,ROLL]", "Turn the set about the stage origin, in degrees",
       [&](const std::string& words) {
         const std::vector<double> v = numbers(words, 1, 3);
         placement.rotation = {v[0], v[1], v[2]};
       }},
      {"set.scale", "--set-scale", "N", "Scale the set about the stage origin", number(placement.scale, 1e-4, 1e4)},
      {"set.lights", "--lights", "N", "Scale the scene's lights, or the default one", number(lighting.lights, 0, 1000)},
      {"set.ambient", "--ambient", "N", "Scale the light from all around", number(lighting.ambient, 0, 1000)},
      {"set.key_pan", "--key-pan", "DEGREES", "How far right of the camera the default light stands; -35 by default",
       number(lighting.key_pan, -360, 360)},
      {"set.exposure", "--exposure", "STOPS", "Brighten or darken the set and backdrop",
       number(lighting.exposure, -16, 16)},
      {"set.quality", "--set-quality", "auto|fast|fine", "auto is fine on a GPU and fast in software",
       [&](const std::string& words) { studio.quality = static_cast<SetQuality>(choose(words, "auto|fast|fine")); }}};
}

std::vector<Setting> subject_settings(Studio& studio) {
  SetLook& look = studio.look;
  return {{"subject.distance", "--distance", "METRES", "From the camera to a subject that has no depth; 2 by default",
           number(look.card_distance, 0.05, 1000)},
          {"subject.contact_shadow", "--contact-shadow", "0..1", "How dark the floor is at the feet; 0.7 by default",
           number(look.contact_shadow, 0, 1)},
          {"subject.light_wrap", "--light-wrap", "0..1",
           "How much the set's light spills round the outline; 0.3 by default", number(look.light_wrap, 0, 1)},
          {"subject.stage_box", "--stage-box", "X,Y,Z,X,Y,Z",
           "Keep nothing outside the box with these opposite corners", [&](const std::string& words) {
             const std::vector<double> v = numbers(words, 6, 6);
             const glm::dvec3 one(v[0], v[1], v[2]);
             const glm::dvec3 other(v[3], v[4], v[5]);
             if (glm::any(glm::equal(one, other))) fail<UsageError>("the box {} has no volume", words);
             studio.stage_box = {glm::min(one, other), glm::max(one, other)};
           }}};
}

std::vector<Setting> camera_settings(Studio& studio) {
  Rig& rig = studio.rig;
  return {
      {"tracking.source", "--tracking", "FILE",
       "OpenTrackIO .jsonl, groundtruth.txt or odometry.csv; by default a recording's own",
       [&](const std::string& words) { studio.tracking = words; }},
      {"tracking.delay_ms", "--delay", "MS", "A frame takes the pose of this much later",
       number(rig.delay, -1e7, 1e7, 0.001)},
      {"tracking.smoothing", "--smoothing", "N", "The jitter filter's strength; 1 by default, 0 for none",
       number(rig.smoothing, 0, 10)},
      {"tracking.zero", "--zero", "origin,rotation,level", "Corrections to take from the first frame's pose",
       [&](const std::string& words) {
         std::array<bool, 4> chosen{};
         for (const std::string& word : split(words, ',')) chosen.at(choose(word, "origin|rotation|level|none")) = true;
         studio.zero = {chosen[0], chosen[1], chosen[2]};
       }},
      {"tracking.camera_height", "--camera-height", "METRES",
       "Above the floor, where tracking does not say; 1.5 unless the feet show it",
       [&](const std::string& words) { studio.camera_height = numbers(words, 1, 1).front(); }},
      {"tracking.origin", "--origin", "X,Y,Z[,PAN,TILT,ROLL]", "Where the stage origin is in the tracker's world",
       pose(rig.origin)},
      {"tracking.offset", "--offset", "X,Y,Z[,PAN,TILT,ROLL]", "Where the lens is from the tracker", pose(rig.offset)},
      {"tracking.level", "--level", "TILT,ROLL", "Trim the camera's horizon, in degrees",
       [&](const std::string& words) {
         const std::vector<double> v = numbers(words, 2, 2, -180, 180);
         rig.level = {0, v[0], v[1]};
       }},
      {"tracking.freed_axes", "", "", "",
       [&](const std::string& words) { studio.freed_axes = parse_freed_axes(words); }},
      {"lens.fixed", "", "", "",
       [&](const std::string& words) { rig.lens = to_lens(numbers(words, 6, 11, -1e6, 1e6)); }},
      {"lens.zoom_table", "", "", "", [&](const std::string& words) {
         rig.zoom_table.clear();
         for (const std::string& row : split(words, ';')) {
           const std::vector<double> v = numbers(row, 7, 12, -1e10, 1e10);
           rig.zoom_table[v[0]] = to_lens(std::span(v).subspan(1));
         }
       }}};
}

}  // namespace

std::vector<Setting> studio_settings(Studio& studio) {
  std::vector<Setting> settings;
  for (const auto group : {set_settings, subject_settings, camera_settings}) {
    std::ranges::move(group(studio), std::back_inserter(settings));
  }
  return settings;
}

void save_mount(const std::filesystem::path& path, const Rig& rig) {
  const glm::dvec3& place = rig.offset.position;
  const auto [pan, tilt, roll] = to_angles(rig.offset.rotation);
  update_studio_file(path, {{"tracking.level", text("[{:.3f}, {:.3f}]", rig.level.tilt, rig.level.roll)},
                            {"tracking.offset", text("[{:.5f}, {:.5f}, {:.5f}, {:.4f}, {:.4f}, {:.4f}]", place.x,
                                                     place.y, place.z, pan, tilt, roll)},
                            {"tracking.delay_ms", text("{:.1f}", rig.delay * 1000)}});
}

void save_lens(const std::filesystem::path& path, const Rig& rig) {
  std::vector<std::pair<std::string, std::string>> values;
  std::string rows;
  for (const auto& [zoom, lens] : rig.zoom_table) rows += text("  [{}, {}],\n", zoom, to_words(lens));
  if (!rows.empty()) values.emplace_back("lens.zoom_table", "[\n" + rows + "]");
  if (rig.lens) values.emplace_back("lens.fixed", "[" + to_words(*rig.lens) + "]");
  update_studio_file(path, values);
}

}  // namespace stagekey
