#include "network/weights_file.h"

#include <zip.h>

#include <cmath>
#include <limits>

#include "network/safetensors.h"
#include "network/torch_pickle.h"
#include "support/errors.h"
#include "support/shared_data.h"
#include "support/temp_folder.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Pieces of a protocol-2 pickle.
std::string number(int64_t value) { return "\x8a\x08" + bytes_of<int64_t>({value}); }
std::string word(const std::string& value) { return "X" + bytes_of<int32_t>({static_cast<int>(value.size())}) + value; }
std::string dictionary(const std::string& items) {
  return "\x80\x02"
         "ccollections\nOrderedDict\n)R(" +
         items + "u.";
}

std::string tuple(const Shape& values) {
  std::string pickle = "(";
  for (const int64_t value : values) pickle += number(value);
  return pickle + "t";
}

struct Item {
  std::string name = "w";
  std::string type = "Float";
  std::string key = "0";
  int64_t count = 6;
  int64_t offset = 0;
  Shape shape{2, 3};
  Shape strides{3, 1};
};

std::string item(const Item& of) {
  const std::string storage = "(" + word("storage") + "ctorch\n" + of.type + "Storage\n" + word(of.key) +
                              word("cuda:0") + number(of.count) + "tQ";
  return word(of.name) + "ctorch._utils\n_rebuild_tensor_v2\n(" + storage + number(of.offset) + tuple(of.shape) +
         tuple(of.strides) + "\x89}tR";
}

const std::string kSixFloats = bytes_of<float>({0, 1, 2, 3, 4, 5});

class WeightsFile : public ::testing::Test {
 protected:
  fs::path zip(const std::map<std::string, std::string>& entries) const {
    fs::path file = folder / "model.pth";
    zip_t* archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : entries) {
      zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
      zip_set_file_compression(archive, zip_file_add(archive, ("any name/" + name).c_str(), source, 0), ZIP_CM_STORE,
                               0);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return file;
  }

  fs::path pth(const std::string& items, const std::string& data = kSixFloats) const {
    return zip({{"data.pkl", dictionary(items)}, {"data/0", data}});
  }

  fs::path safetensors(const std::string& header, const std::string& data) const {
    return folder.write("model.bin", bytes_of<uint64_t>({header.size()}) + header + data);
  }

  fs::path one_safetensor(const std::string& type, const std::string& shape, const std::string& data) const {
    return safetensors(text(R"({{"w":{{"dtype":"{}","shape":{},"data_offsets":[0,{}]}}}})", type, shape, data.size()),
                       data);
  }

  test::TempFolder folder;
};

TEST_F(WeightsFile, LoadsTheTrainedModel) {
  REQUIRE_SHARED("weights/rvm_mobilenetv3_test.pth");
  const Model model = load_model(test::shared_path("weights/rvm_mobilenetv3_test.pth"));
  EXPECT_EQ(model.encoder, Encoder::mobilenetv3);
  EXPECT_EQ(model.refiner, Refiner::deep);
}

TEST_F(WeightsFile, AWholeModelSurvivesSaving) {
  const TensorMap tensors = formula_weights(Encoder::mobilenetv3);
  std::map<std::string, std::string> entries;
  std::string items;
  for (const auto& [name, tensor] : tensors) {
    Shape strides(tensor.shape.size(), 1);
    for (size_t axis = strides.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * tensor.shape[axis];
    items += item(
        {.name = name, .key = name, .count = std::ssize(tensor.values), .shape = tensor.shape, .strides = strides});
    entries["data/" + name] = bytes_of(tensor.values);
  }
  entries["data.pkl"] = dictionary(items);
  const Model model = load_model(zip(entries));
  for (const auto& [name, tensor] : tensors) EXPECT_TRUE(model.tensors.at(name).values == tensor.values) << name;
}

TEST_F(WeightsFile, ViewsShareAStorage) {
  const TensorMap tensors = read_weights(pth(
      item({.name = "transposed", .shape = {3, 2}, .strides = {1, 3}}) +
      item({.name = "column", .offset = 1, .shape = {2}, .strides = {3}}) +
      item({.name = "repeated", .offset = 4, .shape = {2, 2}, .strides = {0, 1}}) +
      item({.name = "scalar", .offset = 5, .shape = {}, .strides = {}}) + item({.name = "empty", .shape = {0, 3}})));
  EXPECT_THAT(tensors.at("transposed").shape, ElementsAre(3, 2));
  EXPECT_THAT(tensors.at("transposed").values, ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(tensors.at("column").values, ElementsAre(1, 4));
  EXPECT_THAT(tensors.at("repeated").values, ElementsAre(4, 5, 4, 5));
  EXPECT_THAT(tensors.at("scalar").values, ElementsAre(5));
  EXPECT_THAT(tensors.at("empty").values, ElementsAre());
}

TEST_F(WeightsFile, ALoneTransposedTensorIsReordered) {
  EXPECT_THAT(read_weights(pth(item({.strides = {1, 2}}))).at("w").values, ElementsAre(0, 2, 4, 1, 3, 5));
}

TEST_F(WeightsFile, HalvesAreWidenedExactly) {
  const std::string halves = bytes_of<uint16_t>({0x3c00, 0xc100, 0x0001, 0x7bff, 0xfc00, 0x7e00});
  EXPECT_THAT(read_weights(pth(item({.type = "Half"}), halves)).at("w").values,
              ElementsAre(1, -2.5, 0x1p-24, 65504, -std::numeric_limits<float>::infinity(), ::testing::IsNan()));
}

TEST_F(WeightsFile, AViewCannotLeaveItsStorage) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  for (const Item& view : {Item{.offset = 1}, Item{.offset = -1}, Item{.offset = kHuge}, Item{.strides = {4, 1}},
                           Item{.strides = {-3, 1}}, Item{.strides = {kHuge, kHuge}}, Item{.strides = {1}}}) {
    EXPECT_ERROR(read_weights(pth(item(view))), "the tensor w reaches outside its data");
  }
}

TEST_F(WeightsFile, SizesAreCheckedBeforeMemoryIsTaken) {
  EXPECT_ERROR(read_weights(pth(item({.shape = {1 << 20, 1 << 20}, .strides = {0, 0}}))), "past the limit");
  EXPECT_ERROR(read_weights(pth(item({.count = int64_t{1} << 62}))), "past the limit");
  EXPECT_ERROR(read_weights(pth(item({.shape = {-2, -3}}))), "negative size");
  EXPECT_ERROR(read_weights(pth(item({.shape = Shape(9, 1)}))), "more than 8 dimensions");
  EXPECT_ERROR(read_weights(zip({{"data.pkl", std::string(kMaxIndexBytes + 1, 'N')}})), "data.pkl is past the limit");
}

TEST_F(WeightsFile, BadDataNamesItsTensor) {
  EXPECT_ERROR(read_weights(pth(item({.key = "1"}))), "the data of the tensor w is missing");
  EXPECT_ERROR(read_weights(pth(item({}), "short")), "the data of the tensor w has the wrong size");
  std::string bytes = test::read_file(pth(item({})));
  bytes[bytes.find(kSixFloats) + 9] ^= 1;
  EXPECT_ERROR(read_weights(folder.write("flipped.pth", bytes)), "the data of the tensor w is damaged");
}

TEST_F(WeightsFile, EveryTruncationIsAnErrorThatNamesTheFile) {
  for (const fs::path& whole : {pth(item({})), one_safetensor("F32", "[6]", kSixFloats)}) {
    const std::string bytes = test::read_file(whole);
    for (size_t length = 0; length < bytes.size(); ++length) {
      EXPECT_ERROR(read_weights(folder.write("cut.pth", bytes.substr(0, length))),
                   length < 9 ? "cut.pth" : "truncated");
    }
  }
}

TEST_F(WeightsFile, ForeignFilesAreToldApart) {
  EXPECT_ERROR(read_weights(folder / "absent.pth"), "absent.pth: No such file");
  EXPECT_ERROR(read_weights(folder.path()), "not a file");
  EXPECT_ERROR(read_weights(folder.write("page.pth", "<!DOCTYPE html>")), "neither a PyTorch");
  EXPECT_ERROR(read_weights(folder.write("old.pth", "\x80\x02\x8a\x0al\xfc\x9c\x46\xf9")), "before 1.6");
  EXPECT_ERROR(read_weights(zip({{"notes.txt", "hello"}})), "no data.pkl");
  EXPECT_ERROR(read_weights(zip({{"data.pkl", dictionary("")}, {"byteorder", "big"}})), "not little-endian");
  EXPECT_ERROR(load_model(pth(item({}))), "model.pth: these are not Robust Video Matting weights");
  EXPECT_ERROR(load_model(pth(item({.name = "backbone.features.0.0.weight"}))), "is 2x3, but must be 16x3x3x3");
}

TEST(Pickle, RefusesWhatCouldRunCode) {
  EXPECT_ERROR(parse_state_dict("cos\nsystem\n" + word("true") + "\x85R."), "names os.system, which is refused");
  EXPECT_ERROR(parse_state_dict(word("os") + word("system") + "\x93."), "opcode 0x93, which is refused");
  EXPECT_ERROR(parse_state_dict("(ios\nsystem\n."), "opcode 0x69, which is refused");
  EXPECT_ERROR(parse_state_dict("ctorch\nFloatStorage\n)R."), "expected a function");
}

TEST(Pickle, RefusesWhatIsNotAStateDictionary) {
  EXPECT_ERROR(parse_state_dict(dictionary(word("epoch") + number(3))), "its entry epoch is not a tensor");
  EXPECT_ERROR(parse_state_dict(std::string("}q\1") + word("self") + "h\1s."), "its entry self is not a tensor");
  EXPECT_ERROR(parse_state_dict(number(3) + "."), "expected a dictionary");
  EXPECT_ERROR(parse_state_dict("h\1."), "has not made");
}

TEST(Pickle, HasLimits) {
  EXPECT_ERROR(parse_state_dict(std::string(100, '(')), "levels of nesting");
  EXPECT_ERROR(parse_state_dict("N" + std::string(600'000, '\x85')), "opcodes");
  EXPECT_ERROR(parse_state_dict(word(std::string(513, 'a'))), "512 bytes");
}

TEST(Pickle, AnyChangedByteIsReadOrRefused) {
  const std::string pickle = dictionary(item({}));
  for (size_t at = 0; at < pickle.size(); ++at) {
    EXPECT_THROW(parse_state_dict(pickle.substr(0, at)), Error);
    for (const char byte : std::string("().QRbhqstu}\x85\x87\x8a\xff")) {
      std::string changed = pickle;
      changed[at] = byte;
      try {
        EXPECT_LE(parse_state_dict(changed).size(), 1U);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("pickle"));
      }
    }
  }
}

TEST_F(WeightsFile, SafetensorsConvertEveryType) {
  const auto values = [&](const std::string& type, const std::string& data) {
    return read_weights(one_safetensor(type, "[1,2]", data)).at("w").values;
  };
  EXPECT_THAT(values("F32", bytes_of<float>({1, -2.5})), ElementsAre(1, -2.5));
  EXPECT_THAT(values("F16", bytes_of<uint16_t>({0x3c00, 0xc100})), ElementsAre(1, -2.5));
  EXPECT_THAT(values("BF16", bytes_of<uint16_t>({0x3f80, 0xc020})), ElementsAre(1, -2.5));
  EXPECT_THAT(values("F64", bytes_of<double>({1, -2.5})), ElementsAre(1, -2.5));
  EXPECT_THAT(values("I64", bytes_of<int64_t>({1, -2})), ElementsAre(1, -2));
  EXPECT_THAT(values("U8", "\x01\xff"), ElementsAre(1, 255));
}

TEST_F(WeightsFile, SafetensorsHaveMetadataAndOffsets) {
  const Safetensors file = read_safetensors(safetensors(
      R"({"__metadata__":{"ratio":"0.45"},"w":{"dtype":"F32","shape":[2,1],"data_offsets":[16,24]}}  )", kSixFloats));
  EXPECT_EQ(file.metadata.at("ratio"), "0.45");
  EXPECT_THAT(file.tensors.at("w").shape, ElementsAre(2, 1));
  EXPECT_THAT(file.tensors.at("w").values, ElementsAre(4, 5));
}

TEST_F(WeightsFile, BadSafetensorsNameTheCause) {
  EXPECT_ERROR(read_weights(one_safetensor("C64", "[3]", kSixFloats)), "w has the unsupported type C64");
  EXPECT_ERROR(read_weights(one_safetensor("F32", "[5]", kSixFloats)), "w do not match its shape");
  EXPECT_ERROR(read_weights(one_safetensor("F32", "[6.5]", kSixFloats)), "not a list of whole numbers");
  EXPECT_ERROR(read_weights(one_safetensor("F32", "[4294967296,4294967296]", "")), "past the limit");
  EXPECT_ERROR(read_weights(safetensors("{\"w\":", "")), "header is damaged");
  EXPECT_ERROR(read_weights(safetensors("{\"w\":" + std::string(50'000, '[') + std::string(50'000, ']') + "}", "")),
               "header is damaged");
  EXPECT_ERROR(read_weights(folder.write("huge", bytes_of<int64_t>({-1}) + "{")), "header is past the limit");
}

}  // namespace
}  // namespace stagekey
