#include "render/gl/objects.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/error.h"

namespace stagekey::gl {
namespace {

GLuint link(std::string_view source, const std::string& defines) {
  const GLuint program = glCreateProgram();
  std::array<char, 2048> log{};
  for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
    const std::string whole =
        text("#version 450\n{}{}#line 1\n{}", define("VERTEX", stage == GL_VERTEX_SHADER), defines, source);
    const char* start = whole.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &start, nullptr);
    glCompileShader(shader);
    if (log[0] == 0) glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    glAttachShader(program, shader);
    glDeleteShader(shader);
  }
  glLinkProgram(program);
  GLint is_linked = 0;
  glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
  if (is_linked) return program;
  if (log[0] == 0) glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  glDeleteProgram(program);
  fail("the OpenGL driver refused a shader: {}", log.data());
}

}  // namespace

void check_errors() {
  const GLenum error = glGetError();
  if (error == GL_OUT_OF_MEMORY) fail("there is not enough graphics memory to draw the set");
  if (error != GL_NO_ERROR) fail("drawing failed with OpenGL error {:#x}", error);
}

bool Texture::reshape(const TextureShape& shape) {
  if (shape == shape_) return false;
  const auto [width, height] = shape.size;
  GLint largest = 0;
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &largest);
  if (std::max(width, height) > largest) {
    fail("a picture is {}x{}, but this OpenGL driver takes at most {} pixels a side", width, height, largest);
  }
  shape_ = shape;
  name_ = {};
  if (shape.samples > 1) {
    glCreateTextures(GL_TEXTURE_2D_MULTISAMPLE, 1, name_.out());
    glTextureStorage2DMultisample(name_, shape.samples, shape.format, width, height, GL_TRUE);
    return true;
  }
  glCreateTextures(shape.layers > 0 ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D, 1, name_.out());
  if (shape.layers > 0) {
    glTextureStorage3D(name_, 1, shape.format, width, height, shape.layers);
  } else {
    const int levels = shape.has_mipmaps ? std::bit_width(static_cast<unsigned>(std::max(width, height))) : 1;
    glTextureStorage2D(name_, levels, shape.format, width, height);
  }
  glTextureParameteri(name_, GL_TEXTURE_MIN_FILTER, shape.has_mipmaps ? GL_LINEAR_MIPMAP_LINEAR : GL_LINEAR);
  for (const GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T}) glTextureParameteri(name_, axis, GL_CLAMP_TO_EDGE);
  return true;
}

void Texture::upload(ImageView pixels, GLenum format) {
  reshape({pixels.size, format, true});
  glPixelStorei(GL_UNPACK_ROW_LENGTH, pixels.stride / 4);
  glTextureSubImage2D(name_, 0, 0, 0, pixels.size.width, pixels.size.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data);
  glGenerateTextureMipmap(name_);
}

void Framebuffer::target(const Texture* colour, const Texture* depth, int layer) {
  glNamedFramebufferTexture(name_, GL_COLOR_ATTACHMENT0, colour ? colour->name() : 0, 0);
  if (layer >= 0) {
    glNamedFramebufferTextureLayer(name_, GL_DEPTH_ATTACHMENT, depth->name(), 0, layer);
  } else {
    glNamedFramebufferTexture(name_, GL_DEPTH_ATTACHMENT, depth ? depth->name() : 0, 0);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, name_);
  const Size size = (colour ? colour : depth)->size();
  glViewport(0, 0, size.width, size.height);
}

void Framebuffer::clear() {
  constexpr std::array<float, 4> kZero{};
  glDepthMask(GL_TRUE);
  glClearNamedFramebufferfv(name_, GL_COLOR, 0, kZero.data());
  glClearNamedFramebufferfv(name_, GL_DEPTH, 0, kZero.data());
}

void Canvas::begin(Size size, int samples) {
  colour_.reshape({.size = size, .format = GL_SRGB8_ALPHA8, .samples = samples});
  depth_.reshape({.size = size, .format = GL_DEPTH_COMPONENT32F, .samples = samples});
  framebuffer_.target(&colour_, &depth_);
  framebuffer_.clear();
}

void Canvas::resolve_into(Canvas& single) const {
  single.begin(size(), 1);
  const auto [width, height] = size();
  glBlitNamedFramebuffer(framebuffer_.name(), single.framebuffer_.name(), 0, 0, width, height, 0, 0, width, height,
                         GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT, GL_NEAREST);
}

void Canvas::read(uint8_t* rgba, float* depth) const {
  glGetTextureImage(colour_.name(), 0, GL_RGBA, GL_UNSIGNED_BYTE, size().area() * 4, rgba);
  glGetTextureImage(depth_.name(), 0, GL_DEPTH_COMPONENT, GL_FLOAT, size().area() * sizeof(float), depth);
}

bool shows_anything(const std::function<void()>& draw) {
  Name<glDeleteQueries> query;
  glCreateQueries(GL_ANY_SAMPLES_PASSED, 1, query.out());
  glBeginQuery(GL_ANY_SAMPLES_PASSED, query);
  draw();
  glEndQuery(GL_ANY_SAMPLES_PASSED);
  GLuint any = 0;
  glGetQueryObjectuiv(query, GL_QUERY_RESULT, &any);
  return any != 0;
}

void Triangles::describe(std::initializer_list<int> widths) {
  glCreateVertexArrays(1, layout_.out());
  glVertexArrayVertexBuffer(layout_, 0, vertices_.name(), 0, std::reduce(widths.begin(), widths.end()) * sizeof(float));
  glVertexArrayElementBuffer(layout_, indices_.name());
  GLuint attribute = 0;
  GLuint offset = 0;
  for (const int width : widths) {
    glEnableVertexArrayAttrib(layout_, attribute);
    glVertexArrayAttribFormat(layout_, attribute, width, GL_FLOAT, GL_FALSE, offset);
    glVertexArrayAttribBinding(layout_, attribute++, 0);
    offset += width * sizeof(float);
  }
}

void Triangles::draw() const {
  glBindVertexArray(layout_);
  glDrawElements(GL_TRIANGLES, count_, GL_UNSIGNED_INT, nullptr);
}

Shader::~Shader() {
  for (const auto& [defines, program] : programs_) glDeleteProgram(program);
}

void Shader::use(const std::string& defines) {
  auto found = programs_.find(defines);
  if (found == programs_.end()) found = programs_.emplace(defines, link(source_, defines)).first;
  current_ = found->second;
  glUseProgram(current_);
}

std::string define(std::string_view name, int value) { return text("#define {} {}\n", name, value); }

}  // namespace stagekey::gl
