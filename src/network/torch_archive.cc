#include "network/torch_archive.h"

#include <zip.h>

#include <memory>
#include <utility>

#include "network/torch_pickle.h"

namespace stagekey {
namespace {

// The entries under the archive's one top folder, whatever that is called.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& file) {
    int code = 0;
    zip_.reset(zip_open(file.string().c_str(), ZIP_RDONLY, &code));
    if (!zip_) fail("the file is truncated or damaged: its list of contents cannot be read");
    const zip_int64_t pickle = zip_name_locate(zip_.get(), "data.pkl", ZIP_FL_NODIR);
    const char* name = pickle < 0 ? nullptr : zip_get_name(zip_.get(), pickle, 0);
    if (name == nullptr) fail("it is a ZIP archive, but not one that PyTorch saved: it has no data.pkl");
    folder_ = name;
    folder_.erase(folder_.rfind('/') + 1);
  }

  bool has(const std::string& entry) const { return zip_name_locate(zip_.get(), (folder_ + entry).c_str(), 0) >= 0; }

  uint64_t size(const std::string& entry, const std::string& part) const {
    zip_stat_t status;
    if (zip_stat(zip_.get(), (folder_ + entry).c_str(), 0, &status) != 0) fail("the data of {} is missing", part);
    return status.size;
  }

  void read(const std::string& entry, const std::string& part, std::span<char> bytes) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen(zip_.get(), (folder_ + entry).c_str(), 0),
                                                                    zip_fclose);
    if (!stream) fail("the data of {} cannot be read ({})", part, zip_strerror(zip_.get()));
    // The checksum is compared by the read that meets the end.
    char beyond = 0;
    if (zip_fread(stream.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        zip_fread(stream.get(), &beyond, 1) != 0) {
      fail("the data of {} is damaged ({})", part, zip_file_strerror(stream.get()));
    }
  }

  std::string read_text(const std::string& entry) const {
    const uint64_t length = size(entry, entry);
    if (length > kMaxIndexBytes) fail("its {} is past the limit of {} bytes", entry, kMaxIndexBytes);
    std::string content(length, ' ');
    read(entry, entry, content);
    return content;
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
  std::string folder_;
};

std::vector<float> read_storage(const Archive& archive, const TorchStorage& storage, const std::string& tensor) {
  const std::string entry = "data/" + storage.key;
  const std::string part = "the tensor " + tensor;
  const auto count = static_cast<size_t>(storage.count);
  if (archive.size(entry, part) != count * element_bytes(storage.element))
    fail("the data of {} has the wrong size", part);
  return read_values(storage.element, count, [&](std::span<char> bytes) { archive.read(entry, part, bytes); });
}

// The sides are known to be within kMaxValues, so nothing here overflows.
bool fits_storage(const TorchView& view, size_t count) {
  if (view.strides.size() != view.shape.size()) return false;
  if (count == 0) return true;
  if (view.offset < 0 || view.offset > kMaxValues) return false;
  int64_t last = view.offset;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.strides[axis] < 0 || view.strides[axis] > kMaxValues) return false;
    last += (view.shape[axis] - 1) * view.strides[axis];
  }
  return last < view.storage.count;
}

bool is_whole_storage(const TorchView& view, size_t count) {
  if (count == 0) return false;
  int64_t dense_stride = 1;
  for (size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] != 1 && view.strides[axis] != dense_stride) return false;
    dense_stride *= view.shape[axis];
  }
  return view.offset == 0 && dense_stride == view.storage.count;
}

std::vector<float> gather(const std::vector<float>& storage, const TorchView& view, size_t count) {
  std::vector<float> values(count);
  Shape position(view.shape.size());
  int64_t source = view.offset;
  for (float& value : values) {
    value = storage[source];
    for (size_t axis = position.size(); axis-- > 0;) {
      source += view.strides[axis];
      if (++position[axis] < view.shape[axis]) break;
      source -= std::exchange(position[axis], 0) * view.strides[axis];
    }
  }
  return values;
}

struct PlannedTensor {
  std::string name;
  TorchView view;
  size_t count = 0;
};

// Checks every view, and groups them so that each storage is read once.
std::map<TorchStorage, std::vector<PlannedTensor>> plan(const std::map<std::string, TorchView>& views) {
  std::map<TorchStorage, std::vector<PlannedTensor>> by_storage;
  ValueBudget tensor_budget;
  ValueBudget storage_budget;
  for (const auto& [name, view] : views) {
    const size_t count = tensor_budget.take(name, view.shape);
    if (!by_storage.contains(view.storage)) storage_budget.take(name, {view.storage.count});
    if (!fits_storage(view, count)) fail("the tensor {} reaches outside its data", name);
    by_storage[view.storage].push_back({name, view, count});
  }
  return by_storage;
}

TensorMap read_tensors(const Archive& archive) {
  if (archive.has("byteorder") && archive.read_text("byteorder") != "little") fail("it is not little-endian");
  TensorMap tensors;
  for (const auto& [storage, users] : plan(parse_state_dict(archive.read_text("data.pkl")))) {
    const PlannedTensor& first = users.front();
    std::vector<float> values = read_storage(archive, storage, first.name);
    if (users.size() == 1 && is_whole_storage(first.view, first.count)) {
      tensors[first.name] = {first.view.shape, std::move(values)};
    } else {
      for (const auto& [name, view, count] : users) tensors[name] = {view.shape, gather(values, view, count)};
    }
  }
  return tensors;
}

}  // namespace

TensorMap read_torch_archive(const std::filesystem::path& file) {
  return naming_file(file, [&] { return read_tensors(Archive(file)); });
}

}  // namespace stagekey
