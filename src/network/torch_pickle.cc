#include "network/torch_pickle.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <variant>

namespace stagekey {
namespace {

// Together these bound the time and memory that any pickle can take.
constexpr size_t kMaxOpcodes = 500'000;
constexpr size_t kMaxNesting = 32;
constexpr size_t kMaxTextBytes = 512;

// Named as in Python's pickletools.
enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binunicode = 'X',
  build = 'b',
  global = 'c',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
};

enum class Callable { ordered_dict, rebuild_tensor, rebuild_parameter };

// Objects point at each other and the parser owns them all, so that no cycle or depth makes anything recurse.
struct Object;
struct Tuple {
  std::vector<Object*> items;
};
struct Dict {
  std::vector<Object*> keys_and_values;
};
struct Unused {};  // None, a Boolean or a float.
struct Object {
  std::variant<Unused, int64_t, std::string_view, Tuple, Dict, Callable, Element, TorchStorage, TorchView> value;
};

[[noreturn]] void damaged(std::string_view cause) { fail("its pickle is not a state dictionary: {}", cause); }

template <class T>
T& as(Object* object, std::string_view expected) {
  T* value = std::get_if<T>(&object->value);
  if (value == nullptr) damaged(text("expected {}", expected));
  return *value;
}

const std::vector<Object*>& tuple_of(Object* object, size_t least, std::string_view expected) {
  const std::vector<Object*>& items = as<Tuple>(object, expected).items;
  if (items.size() < least) damaged(text("expected {}", expected));
  return items;
}

Shape dimensions(Object* object) {
  const std::vector<Object*>& items = tuple_of(object, 0, "a shape");
  if (items.size() > kMaxDimensions) fail("a tensor has more than {} dimensions", kMaxDimensions);
  Shape shape;
  for (Object* item : items) shape.push_back(as<int64_t>(item, "a size"));
  return shape;
}

Object find_global(const std::string& name) {
  static const std::map<std::string, Object> kGlobals{
      {"collections.OrderedDict", {Callable::ordered_dict}},
      {"torch._utils._rebuild_tensor_v2", {Callable::rebuild_tensor}},
      {"torch._utils._rebuild_parameter", {Callable::rebuild_parameter}},
      {"torch.FloatStorage", {Element::f32}},
      {"torch.HalfStorage", {Element::f16}},
      {"torch.BFloat16Storage", {Element::bf16}},
      {"torch.DoubleStorage", {Element::f64}},
      {"torch.LongStorage", {Element::i64}},
      {"torch.ByteStorage", {Element::u8}},
  };
  const auto found = kGlobals.find(name);
  if (found == kGlobals.end()) fail("its pickle names {}, which is refused: only tensors are read", name);
  return found->second;
}

// From ("storage", type, key, device, count).
TorchStorage storage_of(Object* id) {
  const auto& items = tuple_of(id, 5, "a storage");
  return {std::string(as<std::string_view>(items[2], "a storage's key")), as<Element>(items[1], "a storage's type"),
          as<int64_t>(items[4], "a storage's size")};
}

// What the call would have made.
Object result_of(Callable callable, Object* arguments) {
  if (callable == Callable::ordered_dict) {
    if (!tuple_of(arguments, 0, "arguments").empty()) damaged("expected an empty dictionary");
    return {Dict{}};
  }
  if (callable == Callable::rebuild_parameter)
    return {as<TorchView>(tuple_of(arguments, 1, "a tensor")[0], "a tensor")};
  const auto& items = tuple_of(arguments, 4, "a tensor's layout");
  return {TorchView{as<TorchStorage>(items[0], "a storage"), as<int64_t>(items[1], "an offset"), dimensions(items[2]),
                    dimensions(items[3])}};
}

class Parser {
 public:
  explicit Parser(std::string_view pickle) : rest_(pickle) {}

  Object* parse() {
    for (size_t count = 0; count < kMaxOpcodes; ++count) {
      const auto opcode = static_cast<Opcode>(number<uint8_t>());
      if (opcode == Opcode::stop) return pop();
      step(opcode);
    }
    fail("its pickle is past the limit of {} opcodes", kMaxOpcodes);
  }

 private:
  std::string_view take(size_t count) {
    if (count > rest_.size()) damaged("it is truncated");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <class T>
  T number() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  int64_t long_number() {
    const std::string_view bytes = take(number<uint8_t>());
    if (bytes.size() > sizeof(int64_t)) damaged("a number is too large");
    int64_t value = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    bytes.copy(reinterpret_cast<char*>(&value), bytes.size());
    return value;
  }

  std::string_view take_text(size_t length) {
    if (length > kMaxTextBytes) fail("a name in its pickle is past the limit of {} bytes", kMaxTextBytes);
    return take(length);
  }

  std::string line() {
    std::string content(take_text(std::min(rest_.find('\n'), rest_.size())));
    take(1);
    return content;
  }

  void push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }

  std::vector<Object*> pop_last(size_t count) {
    if (count > stack_.size() - (marks_.empty() ? 0 : marks_.back())) damaged("an operand is missing");
    std::vector<Object*> items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<Object*> pop_to_mark() {
    if (marks_.empty()) damaged("a mark is missing");
    std::vector<Object*> items = pop_last(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  Object* pop() { return pop_last(1).front(); }

  Object* top() const {
    if (stack_.empty()) damaged("an operand is missing");
    return stack_.back();
  }

  void push_mark() {
    if (marks_.size() == kMaxNesting) fail("its pickle is past the limit of {} levels of nesting", kMaxNesting);
    marks_.push_back(stack_.size());
  }

  void remember(uint32_t index) { memo_[index] = top(); }

  void recall(uint32_t index) {
    const auto found = memo_.find(index);
    if (found == memo_.end()) damaged("it refers to an object that it has not made");
    stack_.push_back(found->second);
  }

  void set_items(const std::vector<Object*>& items) {
    if (items.size() % 2 != 0) damaged("a key has no value");
    std::vector<Object*>& entries = as<Dict>(top(), "a dictionary").keys_and_values;
    entries.insert(entries.end(), items.begin(), items.end());
  }

  void push_global() {
    const std::string module = line();
    push(find_global(module + "." + line()));
  }

  void push_result() {
    const std::vector<Object*> call = pop_last(2);
    push(result_of(as<Callable>(call[0], "a function"), call[1]));
  }

  void step(Opcode opcode) {
    using enum Opcode;
    // clang-format off
    switch (opcode) {
      case proto: take(1); break;
      case mark: push_mark(); break;
      case none: case newtrue: case newfalse: push({}); break;
      case binfloat: take(sizeof(double)); push({}); break;
      case binint: push({int64_t{number<int32_t>()}}); break;
      case binint1: push({int64_t{number<uint8_t>()}}); break;
      case binint2: push({int64_t{number<uint16_t>()}}); break;
      case long1: push({long_number()}); break;
      case binunicode: push({take_text(number<uint32_t>())}); break;
      case empty_tuple: push({Tuple{}}); break;
      case tuple1: push({Tuple{pop_last(1)}}); break;
      case tuple2: push({Tuple{pop_last(2)}}); break;
      case tuple3: push({Tuple{pop_last(3)}}); break;
      case tuple: push({Tuple{pop_to_mark()}}); break;
      case empty_dict: push({Dict{}}); break;
      case setitem: set_items(pop_last(2)); break;
      case setitems: set_items(pop_to_mark()); break;
      case binput: remember(number<uint8_t>()); break;
      case long_binput: remember(number<uint32_t>()); break;
      case binget: recall(number<uint8_t>()); break;
      case long_binget: recall(number<uint32_t>()); break;
      case global: push_global(); break;
      case binpersid: push({storage_of(pop())}); break;
      case reduce: push_result(); break;
      case build: pop(); break;  // The dictionary's _metadata.
      default: fail("its pickle uses the opcode {:#04x}, which is refused: only tensors are read", static_cast<int>(opcode));
    }
    // clang-format on
  }

  std::string_view rest_;
  std::deque<Object> objects_;
  std::vector<Object*> stack_;
  std::vector<size_t> marks_;
  std::map<uint32_t, Object*> memo_;
};

}  // namespace

std::map<std::string, TorchView> parse_state_dict(std::string_view pickle) {
  Parser parser(pickle);
  const std::vector<Object*>& entries = as<Dict>(parser.parse(), "a dictionary").keys_and_values;
  std::map<std::string, TorchView> views;
  for (size_t i = 0; i < entries.size(); i += 2) {
    const std::string name(as<std::string_view>(entries[i], "a tensor's name"));
    const auto* view = std::get_if<TorchView>(&entries[i + 1]->value);
    if (view == nullptr) damaged(text("its entry {} is not a tensor (save the model's state_dict() alone)", name));
    views[name] = *view;
  }
  return views;
}

}  // namespace stagekey
