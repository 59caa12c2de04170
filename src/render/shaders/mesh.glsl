// One mesh of the set. With DEPTH_ONLY it only fills a depth buffer. Positions are on the stage.
#if VERTEX
#define VARYING out
#else
#define VARYING in
#endif
#define USES_SURFACE (!DEPTH_ONLY || ALPHA == MASK)
#define MASK 1
#define BLEND 2

#if !DEPTH_ONLY
VARYING vec3 position;
VARYING vec3 normal;
#endif
#if USES_SURFACE
VARYING vec4 uv;
VARYING vec4 tint;
#endif

#if VERTEX
layout(location = 0) in vec3 vertex_position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec4 vertex_uv;
layout(location = 3) in vec4 vertex_colour;
layout(location = 4) in vec4 vertex_joints;
layout(location = 5) in vec4 vertex_weights;
layout(binding = 0) readonly buffer Joints { mat4 joints[]; };
uniform mat4 node;
uniform mat4 view;
uniform float ceiling;
invariant gl_Position;

void main() {
#if SKINNED
  mat4 model = mat4(0);
  for (int i = 0; i < 4; ++i) model += vertex_weights[i] * joints[int(vertex_joints[i])];
#else
  mat4 model = node;
#endif
  vec4 staged = model * vec4(vertex_position, 1);
  gl_Position = view * staged;
#if DEPTH_ONLY
  gl_ClipDistance[0] = ceiling - staged.z;
#else
  position = staged.xyz;
  normal = normalize(transpose(inverse(mat3(model))) * vertex_normal);
#endif
#if USES_SURFACE
  uv = vertex_uv;
  tint = vertex_colour;
#endif
}

#else
// Each NAME_MAP is 0 for no map, or 1 + the pair of coordinates that it uses.
#define PAIR(map) (map == 2 ? uv.zw : uv.xy)
#define READ(picture, map) (map == 0 ? vec4(1) : texture(picture, PAIR(map)))
layout(binding = 0) uniform sampler2D colour_map;
layout(binding = 1) uniform sampler2D emission_map;
layout(binding = 2) uniform sampler2D metal_rough_map;
layout(binding = 3) uniform sampler2D normal_map;
layout(binding = 4) uniform sampler2D occlusion_map;
uniform vec4 colour;
uniform vec3 emission;
uniform vec4 finish;  // Metallic, roughness, the normal map's scale and the alpha cut-off.

#if !DEPTH_ONLY
#define SUN 0
#define POINT 1
#define SPOT 2
struct Lamp {
  vec4 position;   // With the size of a shadow texel in w.
  vec4 direction;  // With the cosine of the outer cone in w.
  vec4 intensity;  // With the cosine of the inner cone in w.
  mat4 views[6];
};
layout(std140, binding = 0) uniform Lamps { Lamp lamps[8]; };
layout(binding = 5) uniform sampler2DArrayShadow shadow_maps;
uniform vec3 eye;
uniform float ambient;
uniform float exposure;
out vec4 result;

float unshadowed(Lamp lamp, int kind, int layer, vec3 facing, float distance) {
  // Stepping off the surface keeps it from shading itself.
  vec4 point = vec4(position + facing * lamp.position.w * distance * (SOFT_SHADOWS != 0 ? 3.0 : 2.0), 1);
  vec4 seen = lamp.views[0] * point;
  if (kind == POINT) {
    vec3 away = point.xyz - lamp.position.xyz;
    vec3 size = abs(away);
    int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    int face = 2 * axis + int(away[axis] < 0);
    for (int i = 1; i < 6; ++i) seen = i == face ? lamp.views[i] * point : seen;
    layer += face;
  }
  if (kind != SUN) seen /= seen.w;
  vec4 place = vec4(seen.xy * 0.5 + 0.5, layer, seen.z);
#if SOFT_SHADOWS
  float light = 0;
  vec2 texel = 1.0 / textureSize(shadow_maps, 0).xy;
  for (int i = 0; i < 9; ++i) light += texture(shadow_maps, place + vec4(vec2(i % 3 - 1, i / 3 - 1) * texel, 0, 0)) / 9;
#else
  float light = texture(shadow_maps, place);
#endif
  return max(abs(seen.x), abs(seen.y)) < 1 ? light : 1;
}

struct Surface {
  vec3 facing;
  vec3 to_eye;
  vec3 diffuse;
  vec3 specular;
  float roughness;
};

// glTF's model: Lambert, and GGX with Schlick's Fresnel. It is scaled by pi, so that unit light makes white 1.
vec3 lit_by(Surface surface, Lamp lamp, int kind, int layer) {
  vec3 to_lamp = -lamp.direction.xyz;
  vec3 light = lamp.intensity.rgb;
  float distance = 1;
  if (kind != SUN) {
    to_lamp = lamp.position.xyz - position;
    distance = max(length(to_lamp), 0.01);
    to_lamp /= distance;
    light /= distance * distance;
  }
  if (kind == SPOT) {
    float inside = (-dot(to_lamp, lamp.direction.xyz) - lamp.direction.w) / (lamp.intensity.w - lamp.direction.w);
    inside = clamp(inside, 0, 1);
    light *= inside * inside;
  }
  float n_l = max(dot(surface.facing, to_lamp), 0);
  float n_v = max(dot(surface.facing, surface.to_eye), 1e-3);
  vec3 halfway = normalize(to_lamp + surface.to_eye);
  float n_h = dot(surface.facing, halfway);
  float alpha = surface.roughness * surface.roughness;
  float peak = n_h * n_h * (alpha * alpha - 1) + 1;
  float lobe = 0.5 * alpha * alpha / (peak * peak * mix(2 * n_l * n_v, n_l + n_v, alpha));
  float graze = 1 - dot(halfway, to_lamp);
  vec3 fresnel = mix(surface.specular, vec3(1), graze * graze * graze * graze * graze);
  return (surface.diffuse + fresnel * lobe) * light * (n_l * unshadowed(lamp, kind, layer, surface.facing, distance));
}

// A room that is brighter above than below, and a little brighter to one side so that its corners show.
float surroundings(vec3 direction) { return ambient * (0.8 + dot(direction, vec3(0.07, -0.04, 0.2))); }

vec3 bumped(vec3 facing) {
  vec2 place = PAIR(NORMAL_MAP);
  vec3 bump = (texture(normal_map, place).xyz * 2 - 1) * vec3(finish.zz, 1);
  // The map's axes on the surface, from how its coordinates change across the picture.
  mat2 slope = mat2(dFdx(place), dFdy(place));
  mat2x3 axes = mat2x3(dFdx(position), dFdy(position)) * inverse(slope);
  if (determinant(slope) == 0) return facing;
  return normalize(normalize(axes[0]) * bump.x - normalize(axes[1]) * bump.y + facing * bump.z);
}

vec3 shade(vec3 base) {
  vec2 metal_rough = finish.xy * READ(metal_rough_map, METAL_ROUGH_MAP).bg;
  Surface surface;
  surface.facing = normalize(gl_FrontFacing ? normal : -normal);
  if (NORMAL_MAP != 0) surface.facing = bumped(surface.facing);
  surface.to_eye = normalize(eye - position);
  surface.diffuse = base * (1 - metal_rough.x);
  surface.specular = mix(vec3(0.04), base, metal_rough.x);
  surface.roughness = max(metal_rough.y, 0.06);

  float graze = 1 - abs(dot(surface.facing, surface.to_eye));
  vec3 mirrored = mix(surface.specular, vec3(1), graze * graze * graze * graze * graze * (1 - surface.roughness));
  vec3 light = surface.diffuse * surroundings(surface.facing);
  light += mirrored * surroundings(reflect(-surface.to_eye, surface.facing));
  light *= READ(occlusion_map, OCCLUSION_MAP).r;
  light += LAMPLIGHT;
  light = exposure * (light + emission * READ(emission_map, EMISSION_MAP).rgb);
  // Highlights roll off towards white instead of clipping.
  vec3 over = max(light - 0.8, 0);
  return light - over + 0.2 * over / (over + 0.2);
}
#endif

void main() {
#if USES_SURFACE
  vec4 base = colour * tint * READ(colour_map, COLOUR_MAP);
  if (ALPHA == MASK && base.a < finish.w) discard;
#endif
#if !DEPTH_ONLY
  result = vec4(UNLIT != 0 ? base.rgb * exposure : shade(base.rgb), 1) * (ALPHA == BLEND ? base.a : 1);
#endif
}
#endif
