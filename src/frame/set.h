#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <glm/gtc/quaternion.hpp>

#include "frame/image.h"

namespace stagekey {

// A 3D scene with glTF's meanings: +Y up, metres and linear colour.
struct Set {
  struct Vertex {
    glm::vec3 position{0};
    glm::vec3 normal{0};
    glm::vec4 uv{0};  // Two pairs, each from the picture's top left.
    glm::vec4 colour{1};
    glm::vec4 joints{0};  // Places in Mesh::joints.
    glm::vec4 weights{0};
  };

  enum class Wrap { repeat, clamp, mirror };
  struct Map {
    int picture = 0;
    int uv_pair = 0;
    std::array<Wrap, 2> wrap{};
  };
  enum MapKind { kColourMap, kEmissionMap, kMetalRoughMap, kNormalMap, kOcclusionMap, kMapKinds };

  enum class Alpha { opaque, mask, blend };
  struct Material {
    glm::vec4 colour{1};
    float metallic = 0;
    float roughness = 1;
    glm::vec3 emission{0};
    Alpha alpha = Alpha::opaque;
    float alpha_cutoff = 0.5F;
    float normal_scale = 1;
    bool is_two_sided = false;
    bool is_unlit = false;
    std::array<std::optional<Map>, kMapKinds> maps;
  };

  struct Joint {
    int node = 0;
    glm::mat4 inverse_bind{1};
  };
  struct Mesh {
    std::vector<Vertex> vertices;
    std::vector<uint32_t> indices;  // Triangles, anticlockwise from the front.
    Material material;
    std::vector<Joint> joints;  // Empty unless it is skinned.
  };

  struct Node {
    int parent = -1;  // It comes before its children.
    glm::vec3 position{0};
    glm::quat rotation{1, 0, 0, 0};
    glm::vec3 scale{1};
    std::vector<int> meshes;
  };

  // It stands at its node's origin and shines along its -Z.
  enum class LightKind { sun, point, spot };
  struct Light {
    LightKind kind = LightKind::sun;
    int node = 0;
    glm::vec3 intensity{1};
    float inner_cone = 0;  // Radians from the axis.
    float outer_cone = 0;
  };

  template <class Value>
  struct Key {
    double seconds = 0;
    Value value;
    bool holds = false;  // Until the next key, instead of moving towards it.
  };
  struct Animation {
    int node = 0;
    double period = 0;  // It repeats after this many seconds.
    std::vector<Key<glm::vec3>> positions;
    std::vector<Key<glm::quat>> rotations;
    std::vector<Key<glm::vec3>> scales;
  };

  std::vector<Image> pictures;  // rgba8.
  std::vector<Mesh> meshes;
  std::vector<Node> nodes;
  std::vector<Light> lights;
  std::vector<Animation> animations;
};

}  // namespace stagekey
