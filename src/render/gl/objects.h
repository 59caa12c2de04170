#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <glm/glm.hpp>

#include "frame/image.h"

// Owners of OpenGL objects. Their context must be current. Row 0 of every texture is the top of its picture.
namespace stagekey::gl {

// Throws if a call has failed since the last check.
void check_errors();

template <void (*kDelete)(GLsizei, const GLuint*)>
class Name {
 public:
  Name() = default;
  Name(Name&& other) noexcept : value_(std::exchange(other.value_, 0)) {}
  Name& operator=(Name&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Name() {
    if (value_ != 0) kDelete(1, &value_);
  }

  operator GLuint() const { return value_; }
  GLuint* out() { return &value_; }

 private:
  GLuint value_ = 0;
};

struct TextureShape {
  Size size;
  GLenum format = GL_RGBA8;
  bool has_mipmaps = false;
  int samples = 1;
  int layers = 0;  // Above 0 for an array.

  bool operator==(const TextureShape&) const = default;
};

// Filtered, and clamped at its edges.
class Texture {
 public:
  // Keeps the storage that it has if the shape is the same. Says whether it made any.
  bool reshape(const TextureShape& shape);
  // rgba8, with mipmaps.
  void upload(ImageView pixels, GLenum format);
  void bind(int unit) const { glBindTextureUnit(unit, name_); }

  GLuint name() const { return name_; }
  Size size() const { return shape_.size; }

 private:
  Name<glDeleteTextures> name_;
  TextureShape shape_;
};

class Framebuffer {
 public:
  Framebuffer() { glCreateFramebuffers(1, name_.out()); }
  // Later drawing fills these. Either may be null. `layer` is for a depth array.
  void target(const Texture* colour, const Texture* depth, int layer = -1);
  // To transparent, and infinitely far.
  void clear();
  GLuint name() const { return name_; }

 private:
  Name<glDeleteFramebuffers> name_;
};

// sRGB colour and depth to draw on.
class Canvas {
 public:
  // Clears it, and sends later drawing to it.
  void begin(Size size, int samples);
  void resolve_into(Canvas& single) const;
  // Into rows with no gaps.
  void read(uint8_t* rgba, float* depth) const;
  Size size() const { return colour_.size(); }

 private:
  Framebuffer framebuffer_;
  Texture colour_;
  Texture depth_;
};

// Whether any of what `draw` draws passes the depth test.
bool shows_anything(const std::function<void()>& draw);

class Buffer {
 public:
  Buffer() { glCreateBuffers(1, name_.out()); }
  template <class Items>
  void upload(const Items& items) {
    glNamedBufferData(name_, std::span(items).size_bytes(), items.data(), GL_STATIC_DRAW);
  }
  GLuint name() const { return name_; }

 private:
  Name<glDeleteBuffers> name_;
};

class Triangles {
 public:
  // A vertex is floats alone. `widths` has the number in each of its attributes.
  template <class Vertices>
  Triangles(const Vertices& vertices, std::initializer_list<int> widths, std::span<const uint32_t> indices)
      : count_(indices.size()) {
    vertices_.upload(vertices);
    indices_.upload(indices);
    describe(widths);
  }
  void draw() const;

 private:
  void describe(std::initializer_list<int> widths);

  Buffer vertices_;
  Buffer indices_;
  Name<glDeleteVertexArrays> layout_;
  GLsizei count_;
};

// One source with both stages, which it tells apart by VERTEX. It is compiled once for each set of #define lines.
class Shader {
 public:
  explicit Shader(std::string_view source) : source_(source) {}
  ~Shader();
  Shader(const Shader&) = delete;
  Shader& operator=(const Shader&) = delete;

  void use(const std::string& defines);

  void set(const char* name, float value) const { glUniform1f(find(name), value); }
  void set(const char* name, const glm::vec3& value) const { glUniform3fv(find(name), 1, &value.x); }
  void set(const char* name, const glm::vec4& value) const { glUniform4fv(find(name), 1, &value.x); }
  void set(const char* name, const glm::mat4& value) const { glUniformMatrix4fv(find(name), 1, false, &value[0].x); }

 private:
  GLint find(const char* name) const { return glGetUniformLocation(current_, name); }

  std::string_view source_;
  std::map<std::string, GLuint> programs_;
  GLuint current_ = 0;
};

std::string define(std::string_view name, int value);

}  // namespace stagekey::gl
