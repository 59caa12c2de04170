#include "render/built_in_set.h"

#include <array>
#include <numbers>

#include "render/set_builder.h"

namespace stagekey {
namespace {

using Builder = SetBuilder;

constexpr float kRadius = 5.5F;
constexpr float kSill = 0.4F;
constexpr float kLintel = 3.3F;
constexpr float kWindowPan = 60;
constexpr float kSunPan = 16;

glm::vec3 colour(uint32_t srgb) { return Builder::paint(srgb).colour; }

Pose around(double pan, double radius, double height) {
  const Pose turn{.rotation = to_rotation({.pan = pan})};
  return turn * Pose{{0, radius, height}};
}

float ridge(float x, float seed) {
  float height = 0;
  for (int octave = 0; octave < 5; ++octave) {
    const float scale = std::pow(2.17F, static_cast<float>(octave));
    height += (0.6F - std::abs(std::sin(x * scale + seed * (1.7F + scale)))) / scale;
  }
  return height;
}

// `place` is in metres along and up the window.
glm::vec3 sunset(glm::vec2 place) {
  const float from_sun = glm::distance(place, {kRadius * glm::radians(kSunPan), 1.95F});
  glm::vec3 light = glm::mix(colour(0xFFB066), colour(0xE8607A), glm::smoothstep(1.3F, 2.4F, place.y));
  light = glm::mix(light, colour(0x4A3C8C), glm::smoothstep(1.9F, 3.3F, place.y));
  light += colour(0xFFB050) * 0.9F * std::exp(-1.6F * from_sun);
  light = glm::mix(colour(0xFFF6DC), light, glm::smoothstep(0.25F, 0.265F, from_sun));
  constexpr std::array<uint32_t, 4> kRanges{0xD8738A, 0x9A5590, 0x5C3F80, 0x2C2858};
  for (size_t i = 0; i < kRanges.size(); ++i) {
    const auto nearness = static_cast<float>(i);
    const float below =
        1.62F - 0.28F * nearness + 0.26F * ridge(place.x * (0.95F - 0.14F * nearness), nearness + 1) - place.y;
    const glm::vec3 rock =
        glm::mix(colour(kRanges[i]), colour(0xF09080), glm::clamp(below * 0.55F, 0.0F, 0.3F) / (1 + nearness));
    light = glm::mix(light, rock, glm::smoothstep(-0.005F, 0.005F, below));
  }
  return light;
}

// The sheen of a polished floor is painted on, since nothing is truly reflected.
glm::vec3 floor_colour(glm::vec2 place) {
  const float pan = 360 * place.x - 180;
  const float out = place.y;
  const float window = glm::smoothstep(kWindowPan + 14, kWindowPan - 14, std::abs(pan));
  const float sun = std::exp(-std::pow((pan - kSunPan) / 11, 2.0F));
  return colour(0x2E3350) + colour(0x4C5478) * std::exp(-9 * out * out) +
         out * out * (colour(0x8A4A78) * window + colour(0xD88858) * sun * 0.7F);
}

void add_room(Builder& builder, int centre) {
  builder.add_lathe(centre, {}, {{kRadius, 0}, {0, 0}},
                    builder.textured(Builder::paint(0xFFFFFF, 0.6F), {256, 128}, floor_colour));
  const auto view = builder.textured(Builder::glow(0xFFFFFF), {1536, 384}, [](glm::vec2 place) {
    return sunset({kRadius * glm::radians(kWindowPan) * (2 * place.x - 1), glm::mix(kSill, kLintel, place.y)});
  });
  builder.add_lathe(centre, {}, {{kRadius, kLintel}, {kRadius, kSill}}, view, {-kWindowPan, kWindowPan});
  const Set::Material dark = Builder::paint(0x23263A, 0.5F);
  builder.add_lathe(centre, {}, {{kRadius, kLintel}, {kRadius, kSill}}, dark, {kWindowPan, 360 - kWindowPan});
  builder.add_lathe(centre, {}, {{kRadius, kSill}, {kRadius - 0.35F, kSill}, {kRadius - 0.35F, 0}}, dark);
  builder.add_lathe(centre, {}, {{0, 4}, {kRadius - 0.6F, 4}, {kRadius - 0.6F, kLintel}, {kRadius, kLintel}}, dark);
  for (const glm::vec2 strip : {glm::vec2(kRadius - 0.36F, 0.07F), glm::vec2(kRadius - 0.61F, kLintel + 0.08F)}) {
    builder.add_lathe(centre, {}, {strip, strip - glm::vec2(0, 0.035F)}, Builder::glow(0xFFD9A0));
  }
  builder.add_lathe(centre, {}, {{1.31F, 0.003F}, {1.25F, 0.003F}}, Builder::glow(0x58E0F0));
  for (const double pan : {-60, -36, -12, 36, 60})
    builder.add_box(centre, around(pan, kRadius - 0.1, 1.85), {0.07, 0.14, 2.9}, dark);
  for (int slat = 0; slat <= 56; ++slat) {
    builder.add_box(centre, around(kWindowPan + 2 + slat * (356 - 2 * kWindowPan) / 56, kRadius - 0.15, 1.85),
                    {0.26, 0.1, 2.9}, Builder::paint(slat % 3 == 0 ? 0xB07848 : 0xC08854));
  }
}

void add_furniture(Builder& builder, int centre) {
  const Set::Material white = Builder::paint(0xECEEF4, 0.35F);
  const Set::Material brass = Builder::paint(0xE8B868, 0.35F, 1);
  const int table = builder.add_node(centre, {{-0.95, -0.55, 0}});
  builder.add_lathe(
      table, {}, {{0.27, 0}, {0.27, 0.02}, {0.12, 0.06}, {0.05, 0.16}, {0.035, 0.4}, {0.05, 0.6}, {0.16, 0.7}}, white);
  builder.add_lathe(table, {}, {{0.1, 0.7}, {0.43, 0.7}, {0.45, 0.74}, {0, 0.74}}, white);
  builder.add_lathe(table, {{-0.12, 0, 0.74}},
                    {{0.035, 0}, {0.07, 0.05}, {0.07, 0.1}, {0.025, 0.18}, {0.02, 0.24}, {0, 0.24}}, brass);
  for (const double pan : {-48, 66}) {
    const int tree = builder.add_node(centre, around(pan, 4.1, 0));
    builder.add_lathe(tree, {}, {{0.2, 0}, {0.3, 0.55}, {0, 0.55}}, white);
    builder.add_capsule(tree, {{0, 0, 1.3}}, 0.025F, 0.8F, Builder::paint(0x6A4A34));
    builder.add_capsule(tree, {{0, 0, 1.5}}, 0.38F, 0, Builder::paint(0x3C8C6C));
    builder.add_capsule(tree, {{0.22, -0.15, 1.15}}, 0.22F, 0, Builder::paint(0x52A57A));
  }
  for (const double pan : {-27, 84}) {
    builder.add_lathe(centre, around(pan, 2.7, 0),
                      {{0.36, 0}, {0.38, 0.06}, {0.38, 0.32}, {0.36, 0.38}, {0.3, 0.42}, {0, 0.43}},
                      Builder::paint(pan < 0 ? 0xE0785C : 0x3AA0B0));
  }
}

void add_orbs(Builder& builder, int centre) {
  constexpr std::array<uint32_t, 3> kColours{0xF0C060, 0x40C8E0, 0xF06888};
  for (size_t i = 0; i < kColours.size(); ++i) {
    const int orb = builder.add_node(centre);
    builder.add_capsule(orb, {}, 0.12F - 0.02F * i, 0, Builder::paint(kColours[i], 0.25F));
    builder.animate(orb, 5, [i](double phase) {
      const double turn = phase + 2.1 * i;
      return around(glm::degrees(turn), 0.95, 1.24 + 0.14 * std::sin(turn - 2));
    });
  }
}

}  // namespace

Set built_in_set(bool has_orbs) {
  Builder builder;
  const int centre = builder.add_node(Builder::kStage, {kBuiltInMark});
  add_room(builder, centre);
  add_furniture(builder, centre);
  if (has_orbs) add_orbs(builder, centre);
  return builder.finish();
}

}  // namespace stagekey
