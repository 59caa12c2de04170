#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/workers.h"
#include "frame/camera.h"
#include "frame/set.h"
#include "render/gl/objects.h"
#include "render/lamps.h"
#include "render/layers.h"
#include "render/look.h"

namespace stagekey {

class SetRenderer {
 public:
  // `is_fine` asks for multisampling, soft shadows and sharper textures, which cost little on a GPU.
  SetRenderer(std::shared_ptr<const Set> set, bool is_fine, Workers& workers);

  // Says whether it had to draw: the layers are kept while nothing changes.
  bool draw(const Camera& pinhole, const SetLook& look, double floor, double seconds);
  const SetLayers& layers() const { return layers_; }

 private:
  struct Shape {
    gl::Triangles triangles;
    gl::Buffer joints;
    std::array<gl::Texture*, Set::kMapKinds> maps{};
    std::string defines;
    glm::vec3 centre{0};
    float radius = 0;
  };
  struct Instance {
    int mesh = 0;
    int node = 0;
    float order = 0;
  };
  // All that the shadows depend on.
  struct Moment {
    Placement placement;
    Lighting lighting;
    double floor = 0;
    double seconds = 0;
    bool operator==(const Moment&) const = default;
  };

  Shape make_shape(const Set::Mesh& mesh);
  void stage(const Moment& moment);
  void draw_shadows(const std::vector<Lamp>& lamps);
  void read_canvas(cv::Mat4b& colour, cv::Mat1f& depth) const;
  void draw_view(const Camera& pinhole);
  void draw_depth(const glm::mat4& view, float ceiling);
  void draw_colour(const Camera& pinhole, bool glass);
  void draw_instance(const Instance& instance, bool culls);
  bool is_glass(const Instance& instance) const;

  std::shared_ptr<const Set> set_;
  bool is_fine_;
  Workers& workers_;
  gl::Shader shader_;
  gl::Framebuffer framebuffer_;
  std::map<std::pair<int, bool>, gl::Texture> textures_;  // By picture, and whether it holds colour.
  std::vector<Shape> shapes_;
  std::vector<Instance> instances_;

  std::optional<Moment> moment_;
  std::optional<Camera> camera_;
  std::optional<LampPlan> lamp_plan_;
  std::vector<glm::mat4> nodes_;
  std::string lamp_defines_;
  gl::Buffer lamps_;
  gl::Texture shadow_maps_;
  gl::Canvas canvas_;
  gl::Canvas samples_;
  cv::Mat4b jagged_;
  SetLayers layers_;
};

}  // namespace stagekey
