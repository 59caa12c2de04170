#include "io/set_file.h"

#include <assimp/GltfMaterial.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <curl/curl.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <cstdio>
#include <fstream>
#include <glm/gtc/type_ptr.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "base/error.h"
#include "base/log.h"
#include "io/file_names.h"
#include "io/pictures.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

glm::vec3 to_glm(const aiVector3D& vector) { return {vector.x, vector.y, vector.z}; }
glm::quat to_glm(const aiQuaternion& turn) { return {turn.w, turn.x, turn.y, turn.z}; }

template <class Value>
Value property(const aiMaterial& material, const char* key, unsigned type, unsigned index, Value otherwise) {
  material.Get(key, type, index, otherwise);
  return otherwise;
}

Set::Wrap to_wrap(aiTextureMapMode mode) {
  if (mode == aiTextureMapMode_Mirror) return Set::Wrap::mirror;
  return mode == aiTextureMapMode_Clamp ? Set::Wrap::clamp : Set::Wrap::repeat;
}

std::string decode_uri(const std::string& uri) {
  const std::unique_ptr<char, void (*)(void*)> decoded(curl_easy_unescape(nullptr, uri.c_str(), 0, nullptr), curl_free);
  return decoded ? decoded.get() : uri;
}

// The picture readers take files.
Image read_embedded(const aiTexture& texture, const std::string& number) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(texture.pcData, texture.mWidth, 1, file.get()) != 1 || std::fflush(file.get()) != 0) {
    fail("its texture {} cannot be unpacked into a temporary file", number);
  }
  try {
    return read_picture(text("/dev/fd/{}", fileno(file.get())), PixelFormat::rgba8);
  } catch (const Error&) {
    fail("its texture {} ({}) is not a picture that can be read", number, texture.mFilename.C_Str());
  }
}

template <class Value, class Key>
std::vector<Set::Key<Value>> read_keys(const Key* keys, unsigned count, double ticks_a_second) {
  std::vector<Set::Key<Value>> result;
  for (const Key& key : std::span(keys, count)) {
    result.push_back({key.mTime / ticks_a_second, to_glm(key.mValue), key.mInterpolation == aiAnimInterpolation_Step});
  }
  return result;
}

class SetReader {
 public:
  SetReader(const fs::path& path, const aiScene& scene) : path_(path), scene_(scene) {}

  Set read(const std::string& animation) {
    read_nodes();
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes)) set_.meshes.push_back(read_mesh(*mesh));
    for (const aiLight* light : std::span(scene_.mLights, scene_.mNumLights)) read_light(*light);
    if (animation != "none") read_animations(animation);
    return std::move(set_);
  }

 private:
  void read_nodes() {
    std::vector<std::pair<const aiNode*, int>> waiting{{scene_.mRootNode, -1}};
    while (!waiting.empty()) {
      const auto [node, parent] = waiting.back();
      waiting.pop_back();
      const int index = static_cast<int>(set_.nodes.size());
      aiVector3D scale;
      aiQuaternion rotation;
      aiVector3D position;
      node->mTransformation.Decompose(scale, rotation, position);
      set_.nodes.push_back({parent,
                            to_glm(position),
                            to_glm(rotation),
                            to_glm(scale),
                            {node->mMeshes, node->mMeshes + node->mNumMeshes}});
      nodes_.emplace(node->mName.C_Str(), index);
      for (const aiNode* child : std::span(node->mChildren, node->mNumChildren)) waiting.emplace_back(child, index);
    }
  }

  // Nothing for one that is not in the scene that the file shows.
  std::optional<int> find_node(const aiString& name) const {
    if (nodes_.count(name.C_Str()) > 1) {
      warn(text("{}: several nodes are named {}, so the wrong one may be moved or lit; rename them", path_.string(),
                name.C_Str()));
    }
    const auto found = nodes_.find(name.C_Str());
    return found == nodes_.end() ? std::nullopt : std::optional(found->second);
  }

  Set::Mesh read_mesh(const aiMesh& source) {
    Set::Mesh mesh{.material = read_material(*scene_.mMaterials[source.mMaterialIndex])};
    mesh.vertices.resize(source.mNumVertices);
    for (unsigned i = 0; i < source.mNumVertices; ++i) {
      Set::Vertex& vertex = mesh.vertices[i];
      vertex.position = to_glm(source.mVertices[i]);
      if (source.HasNormals()) vertex.normal = to_glm(source.mNormals[i]);
      if (source.HasVertexColors(0)) vertex.colour = glm::make_vec4(&source.mColors[0][i].r);
      for (int pair = 0; pair < 2 && source.HasTextureCoords(pair); ++pair) {
        vertex.uv[2 * pair] = source.mTextureCoords[pair][i].x;
        vertex.uv[2 * pair + 1] = 1 - source.mTextureCoords[pair][i].y;  // Assimp counts from the bottom.
      }
    }
    for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
      if (face.mNumIndices == 3) mesh.indices.insert(mesh.indices.end(), face.mIndices, face.mIndices + 3);
    }
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) read_joint(*bone, mesh);
    return mesh;
  }

  void read_joint(const aiBone& bone, Set::Mesh& mesh) const {
    const std::optional<int> node = find_node(bone.mName);
    if (!node) fail("the joint {} is not in the scene", bone.mName.C_Str());
    for (const aiVertexWeight& weight : std::span(bone.mWeights, bone.mNumWeights)) {
      Set::Vertex& vertex = mesh.vertices.at(weight.mVertexId);
      int slot = 0;
      while (slot < 3 && vertex.weights[slot] > 0) ++slot;
      if (weight.mWeight <= vertex.weights[slot]) continue;
      vertex.joints[slot] = static_cast<float>(mesh.joints.size());
      vertex.weights[slot] = weight.mWeight;
    }
    mesh.joints.push_back({*node, glm::transpose(glm::make_mat4(&bone.mOffsetMatrix.a1))});
  }

  Set::Material read_material(const aiMaterial& source) {
    const aiColor4D colour = property(source, AI_MATKEY_BASE_COLOR, aiColor4D(1));
    const aiColor3D emission = property(source, AI_MATKEY_COLOR_EMISSIVE, aiColor3D(0));
    const std::string alpha = property(source, AI_MATKEY_GLTF_ALPHAMODE, aiString()).C_Str();
    Set::Material material{
        .colour = glm::make_vec4(&colour.r),
        .metallic = property(source, AI_MATKEY_METALLIC_FACTOR, 0.0F),
        .roughness = property(source, AI_MATKEY_ROUGHNESS_FACTOR, 1.0F),
        .emission = glm::make_vec3(&emission.r) * property(source, AI_MATKEY_EMISSIVE_INTENSITY, 1.0F),
        .alpha_cutoff = property(source, AI_MATKEY_GLTF_ALPHACUTOFF, 0.5F),
        .normal_scale = property(source, AI_MATKEY_GLTF_TEXTURE_SCALE(aiTextureType_NORMALS, 0), 1.0F),
        .is_two_sided = property(source, AI_MATKEY_TWOSIDED, false),
        .is_unlit = property(source, AI_MATKEY_SHADING_MODEL, 0) == aiShadingMode_Unlit};
    if (alpha == "MASK") material.alpha = Set::Alpha::mask;
    if (alpha == "BLEND") material.alpha = Set::Alpha::blend;
    // Clear glass is drawn as faint glass, without refraction.
    if (const float clear = property(source, AI_MATKEY_TRANSMISSION_FACTOR, 0.0F); clear > 0) {
      material.alpha = Set::Alpha::blend;
      material.colour.a *= 1 - 0.85F * clear;
    }
    // In MapKind's order.
    constexpr std::array kTypes{aiTextureType_DIFFUSE, aiTextureType_EMISSIVE, aiTextureType_METALNESS,
                                aiTextureType_NORMALS, aiTextureType_LIGHTMAP};
    for (size_t kind = 0; kind < kTypes.size(); ++kind) {
      aiString name;
      unsigned pair = 0;
      std::array<aiTextureMapMode, 3> wrap{};
      if (source.GetTexture(kTypes[kind], 0, &name, nullptr, &pair, nullptr, nullptr, wrap.data()) != AI_SUCCESS)
        continue;
      material.maps[kind] = {picture(name.C_Str()), pair == 1, {to_wrap(wrap[0]), to_wrap(wrap[1])}};
    }
    return material;
  }

  int picture(const std::string& name) {
    const auto [place, is_new] = pictures_.emplace(name, set_.pictures.size());
    if (!is_new) return place->second;
    if (const aiTexture* embedded = name.starts_with('*') ? scene_.GetEmbeddedTexture(name.c_str()) : nullptr) {
      set_.pictures.push_back(read_embedded(*embedded, name.substr(1)));
    } else {
      const fs::path file = absolute(path_).parent_path() / decode_uri(name);
      if (!is_regular_file(file)) fail("its texture {} is missing", file.string());
      set_.pictures.push_back(read_picture(file, PixelFormat::rgba8));
    }
    return place->second;
  }

  void read_light(const aiLight& light) {
    const std::optional<int> node = find_node(light.mName);
    if (!node) return;
    Set::LightKind kind = Set::LightKind::point;
    if (light.mType == aiLightSource_DIRECTIONAL) kind = Set::LightKind::sun;
    if (light.mType == aiLightSource_SPOT) kind = Set::LightKind::spot;
    set_.lights.push_back(
        {kind, *node, glm::make_vec3(&light.mColorDiffuse.r), light.mAngleInnerCone, light.mAngleOuterCone});
  }

  void read_animations(const std::string& wanted) {
    std::set<int> moved;
    std::string names;
    for (const aiAnimation* source : std::span(scene_.mAnimations, scene_.mNumAnimations)) {
      names += text("{}, ", source->mName.C_Str());
      if (!wanted.empty() && wanted != source->mName.C_Str()) continue;
      if (source->mNumMorphMeshChannels > 0) warn(text("{}: morph targets are not animated", path_.string()));
      const double rate = source->mTicksPerSecond;
      std::vector<Set::Animation> parts;
      for (const aiNodeAnim* part : std::span(source->mChannels, source->mNumChannels)) {
        const std::optional<int> node = find_node(part->mNodeName);
        if (!node) continue;
        parts.push_back({*node, source->mDuration / rate,
                         read_keys<glm::vec3>(part->mPositionKeys, part->mNumPositionKeys, rate),
                         read_keys<glm::quat>(part->mRotationKeys, part->mNumRotationKeys, rate),
                         read_keys<glm::vec3>(part->mScalingKeys, part->mNumScalingKeys, rate)});
      }
      if (std::ranges::any_of(parts, [&](const Set::Animation& part) { return moved.contains(part.node); })) continue;
      for (Set::Animation& part : parts) {
        moved.insert(part.node);
        set_.animations.push_back(std::move(part));
      }
    }
    if (!wanted.empty() && moved.empty()) fail("it has no animation {}; the choices are: {}none", wanted, names);
  }

  const fs::path& path_;
  const aiScene& scene_;
  Set set_;
  std::multimap<std::string, int> nodes_;
  std::map<std::string, int> pictures_;
};

}  // namespace

bool is_set_name(const fs::path& path) { return extension_of(path) == ".gltf" || extension_of(path) == ".glb"; }

std::vector<fs::path> files_of_set(const fs::path& path) {
  constexpr int kGlbHeaderBytes = 20;
  std::vector<fs::path> files;
  if (!is_set_name(path) || !is_regular_file(path)) return files;
  std::ifstream file(path, std::ios::binary);
  if (extension_of(path) == ".glb") file.seekg(kGlbHeaderBytes);
  try {
    nlohmann::json scene;
    file >> scene;
    for (const char* kind : {"buffers", "images"}) {
      for (const nlohmann::json& item : scene[kind]) {
        const std::string uri = item.value("uri", "");
        if (!uri.empty() && !uri.starts_with("data:")) files.push_back(path.parent_path() / decode_uri(uri));
      }
    }
  } catch (const nlohmann::json::exception&) {
    return {};  // read_set says what is wrong.
  }
  return files;
}

Set read_set(const fs::path& path, const std::string& animation) {
  try {
    if (!is_regular_file(path)) fail("there is no such file");
    Assimp::Importer importer;
    const aiScene* scene =
        importer.ReadFile(path.string(), aiProcess_Triangulate | aiProcess_GenNormals | aiProcess_LimitBoneWeights |
                                             aiProcess_TransformUVCoords);
    if (scene == nullptr) fail("{}", importer.GetErrorString());
    if (scene->mRootNode == nullptr || !scene->HasMeshes()) fail("it has nothing to draw");
    return SetReader(path, *scene).read(animation);
  } catch (const Error& error) {
    fail("cannot load the set {}: {}", path.string(), error.what());
  }
}

}  // namespace stagekey
