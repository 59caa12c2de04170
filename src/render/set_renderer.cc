#include "render/set_renderer.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "render/posed_set.h"
#include "render/projection.h"
#include "render/smooth_edges.h"

namespace stagekey {
namespace {

constexpr std::string_view kMeshShader =
#include "mesh.glsl.inc"
    ;

constexpr int kShadowUnit = Set::kMapKinds;
constexpr float kLongestReach = 14;

// As the shader has it.
struct LampBlock {
  glm::vec4 position;
  glm::vec4 direction;
  glm::vec4 intensity;
  std::array<glm::mat4, 6> views;
};

float largest_scale(const glm::mat4& node) {
  return std::max({glm::length(node[0]), glm::length(node[1]), glm::length(node[2])});
}

std::string material_defines(const Set::Mesh& mesh) {
  constexpr std::array kNames{"COLOUR_MAP", "EMISSION_MAP", "METAL_ROUGH_MAP", "NORMAL_MAP", "OCCLUSION_MAP"};
  const Set::Material& material = mesh.material;
  std::string defines = gl::define("SKINNED", !mesh.joints.empty()) + gl::define("UNLIT", material.is_unlit) +
                        gl::define("ALPHA", static_cast<int>(material.alpha));
  for (int kind = 0; kind < Set::kMapKinds; ++kind) {
    defines += gl::define(kNames.at(kind), material.maps[kind] ? material.maps[kind]->uv_pair + 1 : 0);
  }
  return defines;
}

}  // namespace

SetRenderer::SetRenderer(std::shared_ptr<const Set> set, bool is_fine, Workers& workers)
    : set_(std::move(set)), is_fine_(is_fine), workers_(workers), shader_(kMeshShader) {
  for (const Set::Mesh& mesh : set_->meshes) shapes_.push_back(make_shape(mesh));
  for (int node = 0; node < std::ssize(set_->nodes); ++node) {
    for (const int mesh : set_->nodes[node].meshes) instances_.push_back({mesh, node});
  }
  gl::check_errors();
}

SetRenderer::Shape SetRenderer::make_shape(const Set::Mesh& mesh) {
  Shape shape{.triangles{mesh.vertices, {3, 3, 4, 4, 4, 4}, mesh.indices}, .defines = material_defines(mesh)};
  for (int kind = 0; kind < Set::kMapKinds; ++kind) {
    const auto& map = mesh.material.maps[kind];
    if (!map) continue;
    const bool holds_colour = kind <= Set::kEmissionMap;
    gl::Texture& texture = textures_[{map->picture, holds_colour}];
    if (texture.name() == 0) {
      texture.upload(set_->pictures[map->picture].view(), holds_colour ? GL_SRGB8_ALPHA8 : GL_RGBA8);
      gl::check_errors();
      if (is_fine_) glTextureParameterf(texture.name(), GL_TEXTURE_MAX_ANISOTROPY, 8);
      glGetError();  // A driver without anisotropic filtering does without.
    }
    shape.maps[kind] = &texture;
  }
  glm::vec3 low(std::numeric_limits<float>::max());
  glm::vec3 high = -low;
  for (const Set::Vertex& vertex : mesh.vertices) {
    low = glm::min(low, vertex.position);
    high = glm::max(high, vertex.position);
  }
  shape.centre = (low + high) / 2.0F;
  shape.radius = glm::distance(low, high) / 2;
  return shape;
}

bool SetRenderer::is_glass(const Instance& instance) const {
  return set_->meshes[instance.mesh].material.alpha == Set::Alpha::blend;
}

bool SetRenderer::draw(const Camera& pinhole, const SetLook& look, double floor, double seconds) {
  const Moment moment{look.placement, look.lighting, floor, set_->animations.empty() ? 0 : seconds};
  if (moment == moment_ && pinhole == camera_) return false;
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_GEQUAL);
  if (moment != moment_) stage(moment);
  draw_view(pinhole);
  gl::check_errors();
  camera_ = pinhole;
  return true;
}

void SetRenderer::stage(const Moment& moment) {
  const glm::mat4 placement = moment.placement.matrix();
  if (!moment_ || moment.placement != moment_->placement || moment.floor != moment_->floor) {
    lamp_plan_.emplace(*set_, pose_nodes(*set_, placement, 0), moment.floor);
  }
  moment_ = moment;
  nodes_ = pose_nodes(*set_, placement, moment.seconds);
  float reach = 1;
  for (const Instance& instance : instances_) {
    const Set::Mesh& mesh = set_->meshes[instance.mesh];
    Shape& shape = shapes_[instance.mesh];
    if (!mesh.joints.empty()) shape.joints.upload(pose_joints(mesh, nodes_));
    const glm::mat4& node = nodes_[instance.node];
    const glm::vec3 centre = node * glm::vec4(shape.centre, 1);
    reach = std::max(reach, glm::distance(centre, {0, 0, moment.floor}) + largest_scale(node) * shape.radius);
  }
  // In whole metres, so that shadows do not crawl as things move.
  draw_shadows(lamp_plan_->lamps(nodes_, moment.lighting, std::min(std::ceil(reach), kLongestReach)));
}

void SetRenderer::draw_shadows(const std::vector<Lamp>& lamps) {
  int layers = 0;
  for (const Lamp& lamp : lamps) layers += std::ssize(lamp.views);
  const int side = layers <= 2 ? 2048 : 1024;
  if (shadow_maps_.reshape({.size = {side, side}, .format = GL_DEPTH_COMPONENT32F, .layers = layers})) {
    glTextureParameteri(shadow_maps_.name(), GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glTextureParameteri(shadow_maps_.name(), GL_TEXTURE_COMPARE_FUNC, GL_GEQUAL);
  }
  std::array<LampBlock, kMaxLamps> blocks{};
  lamp_defines_ = gl::define("DEPTH_ONLY", 0) + gl::define("SOFT_SHADOWS", is_fine_) + "#define LAMPLIGHT vec3(0)";
  int layer = 0;
  glEnable(GL_CLIP_DISTANCE0);
  for (size_t i = 0; i < lamps.size(); ++i) {
    const Lamp& lamp = lamps[i];
    blocks[i] = {{lamp.position, lamp.view_width / side}, {lamp.direction, lamp.cone.x}, {lamp.intensity, lamp.cone.y}};
    std::ranges::copy(lamp.views, blocks[i].views.begin());
    lamp_defines_ += text(" + lit_by(surface, lamps[{}], {}, {})", i, static_cast<int>(lamp.kind), layer);
    for (const glm::mat4& view : lamp.views) {
      framebuffer_.target(nullptr, &shadow_maps_, layer++);
      framebuffer_.clear();
      draw_depth(view, lamp.ceiling);
    }
  }
  glDisable(GL_CLIP_DISTANCE0);
  lamp_defines_ += '\n';
  lamps_.upload(blocks);
}

void SetRenderer::draw_view(const Camera& pinhole) {
  for (Instance& instance : instances_) {
    const glm::vec3 centre = nodes_[instance.node] * glm::vec4(shapes_[instance.mesh].centre, 1);
    // Glass must be blended from far to near. The rest goes from near to far, so that hidden pixels are not shaded.
    const float distance = glm::distance(centre, glm::vec3(pinhole.pose.position));
    instance.order = is_glass(instance)
                         ? -distance
                         : distance + shapes_[instance.mesh].radius * largest_scale(nodes_[instance.node]);
  }
  std::ranges::stable_sort(instances_, {}, &Instance::order);
  shadow_maps_.bind(kShadowUnit);
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, lamps_.name());
  glEnable(GL_FRAMEBUFFER_SRGB);
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
  (is_fine_ ? samples_ : canvas_).begin(pinhole.lens.size, is_fine_ ? 4 : 1);
  draw_colour(pinhole, false);
  glDepthMask(GL_FALSE);
  glEnable(GL_BLEND);
  const bool shows_glass = gl::shows_anything([&] { draw_colour(pinhole, true); });
  if (is_fine_) samples_.resolve_into(canvas_);
  read_canvas(is_fine_ ? layers_.colour : jagged_, layers_.depth);
  if (shows_glass) {
    canvas_.begin(pinhole.lens.size, 1);
    draw_colour(pinhole, true);
  }
  if (!is_fine_) smooth_edges(jagged_, layers_.colour, workers_);
  if (shows_glass) {
    read_canvas(layers_.glass_colour, layers_.glass_depth);
  } else {
    layers_.glass_colour.release();
    layers_.glass_depth.release();
  }
  glDisable(GL_BLEND);
}

void SetRenderer::read_canvas(cv::Mat4b& colour, cv::Mat1f& depth) const {
  const auto [width, height] = canvas_.size();
  colour.create(height, width);
  depth.create(height, width);
  canvas_.read(colour.data, depth[0]);
}

void SetRenderer::draw_depth(const glm::mat4& view, float ceiling) {
  for (const Instance& instance : instances_) {
    if (is_glass(instance)) continue;
    shader_.use(shapes_[instance.mesh].defines + gl::define("DEPTH_ONLY", 1));
    shader_.set("view", view);
    shader_.set("ceiling", ceiling);
    draw_instance(instance, ceiling > 1e8);
  }
}

void SetRenderer::draw_colour(const Camera& pinhole, bool glass) {
  const glm::mat4 view = clip_matrix(pinhole);
  for (const Instance& instance : instances_) {
    if (is_glass(instance) != glass) continue;
    shader_.use(shapes_[instance.mesh].defines + lamp_defines_);
    shader_.set("view", view);
    shader_.set("eye", glm::vec3(pinhole.pose.position));
    shader_.set("ambient", lamp_plan_->ambient() * moment_->lighting.ambient);
    shader_.set("exposure", std::exp2(moment_->lighting.exposure));
    draw_instance(instance, true);
  }
}

void SetRenderer::draw_instance(const Instance& instance, bool culls) {
  const Set::Mesh& mesh = set_->meshes[instance.mesh];
  const Set::Material& material = mesh.material;
  const Shape& shape = shapes_[instance.mesh];
  for (int kind = 0; kind < Set::kMapKinds; ++kind) {
    const gl::Texture* texture = shape.maps[kind];
    if (texture == nullptr) continue;
    constexpr std::array kWraps{GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT};
    const auto [across, down] = material.maps[kind]->wrap;
    glTextureParameteri(texture->name(), GL_TEXTURE_WRAP_S, kWraps.at(static_cast<size_t>(across)));
    glTextureParameteri(texture->name(), GL_TEXTURE_WRAP_T, kWraps.at(static_cast<size_t>(down)));
    texture->bind(kind);
  }
  if (!mesh.joints.empty()) glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, shape.joints.name());
  shader_.set("node", nodes_[instance.node]);
  shader_.set("colour", material.colour);
  shader_.set("emission", material.emission);
  shader_.set("finish", glm::vec4(material.metallic, material.roughness, material.normal_scale, material.alpha_cutoff));
  (culls && !material.is_two_sided ? glEnable : glDisable)(GL_CULL_FACE);
  // Drawing with the top row first mirrors the picture, as a negative scale does the mesh.
  glFrontFace(glm::determinant(nodes_[instance.node]) < 0 ? GL_CCW : GL_CW);
  shape.triangles.draw();
}

}  // namespace stagekey
