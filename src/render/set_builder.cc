#include "render/set_builder.h"

#include <array>
#include <numbers>

#include "render/light.h"

namespace stagekey {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

void add_quad(Set::Mesh& mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  mesh.indices.insert(mesh.indices.end(), {a, b, c, a, c, d});
}

}  // namespace

SetBuilder::SetBuilder() { set_.nodes.push_back({.rotation = kFromYUp.inverse().rotation}); }

Set::Material SetBuilder::paint(uint32_t colour, float roughness, float metallic) {
  const std::array pixel{static_cast<uint8_t>(colour >> 16), static_cast<uint8_t>(colour >> 8),
                         static_cast<uint8_t>(colour)};
  return {.colour = {LightTables::get().decode(pixel.data()), 1}, .metallic = metallic, .roughness = roughness};
}

Set::Material SetBuilder::glow(uint32_t colour) { return {.colour = paint(colour).colour, .is_unlit = true}; }

Set::Material SetBuilder::textured(Set::Material material, Size size,
                                   const std::function<glm::vec3(glm::vec2)>& colour_at) {
  Image picture(size, PixelFormat::rgba8);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      uint8_t* pixel = picture.mutable_view().row<uint8_t>(y) + 4 * x;
      LightTables::get().encode(colour_at((glm::vec2(x, y) + 0.5F) / glm::vec2(size.width, size.height)), pixel);
      pixel[3] = 255;
    }
  }
  material.maps[Set::kColourMap] = {static_cast<int>(set_.pictures.size()), 0, {Set::Wrap::clamp, Set::Wrap::clamp}};
  set_.pictures.push_back(std::move(picture));
  return material;
}

int SetBuilder::add_node(int parent, const Pose& pose) {
  set_.nodes.push_back({parent, pose.position, pose.rotation});
  return static_cast<int>(set_.nodes.size()) - 1;
}

void SetBuilder::animate(int node, double period, const std::function<Pose(double)>& pose_at) {
  constexpr int kKeys = 96;
  Set::Animation& animation = set_.animations.emplace_back(Set::Animation{node, period});
  for (int key = 0; key <= kKeys; ++key) {
    const Pose pose = pose_at(2 * std::numbers::pi * key / kKeys);
    animation.positions.push_back({period * key / kKeys, pose.position});
    animation.rotations.push_back({period * key / kKeys, pose.rotation});
  }
}

void SetBuilder::add_mesh(int node, const Pose& pose, Set::Mesh mesh) {
  set_.nodes[add_node(node, pose)].meshes = {static_cast<int>(set_.meshes.size())};
  set_.meshes.push_back(std::move(mesh));
}

void SetBuilder::add_box(int node, const Pose& centre, const glm::vec3& size, const Set::Material& material) {
  Set::Mesh mesh{.material = material};
  const glm::mat3 axes(1);
  for (uint32_t face = 0; face < 6; ++face) {
    const glm::vec3 normal = axes[face / 2] * (face % 2 == 0 ? 1.0F : -1.0F);
    const glm::vec3 up = axes[face < 4 ? 2 : 1];
    for (const glm::vec2 uv : {glm::vec2(0, 0), glm::vec2(0, 1), glm::vec2(1, 1), glm::vec2(1, 0)}) {
      const glm::vec3 corner = normal / 2.0F + glm::cross(up, normal) * (uv.x - 0.5F) + up * (0.5F - uv.y);
      mesh.vertices.push_back({corner * size, normal, {uv, 0, 0}});
    }
    add_quad(mesh, 4 * face, 4 * face + 1, 4 * face + 2, 4 * face + 3);
  }
  add_mesh(node, centre, std::move(mesh));
}

void SetBuilder::add_lathe(int node, const Pose& pose, const std::vector<glm::vec2>& outline,
                           const Set::Material& material, glm::vec2 pans) {
  float widest = 0;
  for (const glm::vec2 point : outline) widest = std::max(widest, point.x);
  const uint32_t sides = widest > 0.4F ? 64 : 20;
  const int last = static_cast<int>(outline.size()) - 1;
  const auto normal_of = [&](int piece) {
    const glm::vec2 along = glm::normalize(outline[piece + 1] - outline[piece]);
    return glm::vec2(along.y, -along.x);
  };
  Set::Mesh mesh{.material = material};
  for (int piece = 0; piece < last; ++piece) {
    for (uint32_t side = 0; side <= sides; ++side) {
      const float share = static_cast<float>(side) / sides;
      const float pan = glm::radians(glm::mix(pans.x, pans.y, share));
      const glm::vec2 outwards(std::sin(pan), std::cos(pan));
      for (const int end : {0, 1}) {
        // Gentle bends are rounded, and sharp ones are kept.
        const glm::vec2 own = normal_of(piece);
        const glm::vec2 next = normal_of(std::clamp(piece + 2 * end - 1, 0, last - 1));
        const glm::vec2 normal = glm::dot(own, next) > 0.8F ? glm::normalize(own + next) : own;
        const glm::vec2 point = outline[piece + end];
        mesh.vertices.push_back({{outwards * point.x, point.y},
                                 {outwards * normal.x, normal.y},
                                 {share, 1 - static_cast<float>(piece + end) / last, 0, 0}});
      }
      const uint32_t top = mesh.vertices.size() - 1;
      if (side > 0) add_quad(mesh, top, top - 1, top - 3, top - 2);
    }
  }
  add_mesh(node, pose, std::move(mesh));
}

void SetBuilder::add_capsule(int node, const Pose& pose, float radius, float length, const Set::Material& material) {
  constexpr int kRings = 11;
  std::vector<glm::vec2> outline;
  for (int ring = 0; ring <= kRings; ++ring) {
    const float angle = kPi * ring / kRings;
    outline.emplace_back(radius * std::sin(angle), -radius * std::cos(angle) - (2 * ring < kRings ? length : 0));
  }
  add_lathe(node, pose, outline, material);
}

}  // namespace stagekey
