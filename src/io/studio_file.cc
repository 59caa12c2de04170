#include "io/studio_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "io/depth/text_file.h"
#include "io/output_file.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr size_t kMostBytes = 1 << 20;

toml::table parse(const std::string& content, const fs::path& path) {
  try {
    return toml::parse(content);
  } catch (const toml::parse_error& error) {
    fail("line {} of {}: {}", error.source().begin.line, path.string(), error.description());
  }
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter != b[i - 1])}));
    }
  }
  return row.back();
}

void check_known(const std::string& key, const toml::node& node, std::span<const Setting> settings,
                 const fs::path& path) {
  if (key == "version" || std::ranges::find(settings, key, &Setting::key) != settings.end()) return;
  // A key in the wrong table is nearer than one with another name.
  const auto name_of = [](std::string_view whole) { return whole.substr(whole.rfind('.') + 1); };
  const auto distance = [&](const Setting& known) {
    return 2 * edit_distance(name_of(key), name_of(known.key)) + std::min<size_t>(edit_distance(key, known.key), 3);
  };
  fail("line {} of {}: there is no setting {}; the nearest is {}", node.source().begin.line, path.string(), key,
       std::ranges::min_element(settings, {}, distance)->key);
}

std::string to_words(const toml::node& node) {
  if (node.is_string()) return **node.as_string();
  if (node.is_boolean()) return **node.as_boolean() ? "true" : "false";
  if (node.is_integer()) return std::to_string(**node.as_integer());
  if (node.is_floating_point()) return text("{}", **node.as_floating_point());
  if (!node.is_array()) fail("it must be a number, a string or a list");
  std::string words;
  for (const toml::node& item : *node.as_array()) {
    if (!words.empty()) words += item.is_array() ? ';' : ',';
    words += to_words(item);
  }
  return words;
}

// Columns count characters, not bytes.
size_t offset_of(const std::string& content, toml::source_position position) {
  size_t at = 0;
  for (size_t line = 1; line < position.line; ++line) at = content.find('\n', at) + 1;
  for (size_t column = 1; column < position.column && at < content.size(); ++column) {
    ++at;
    while (at < content.size() && (content[at] & 0xC0) == 0x80) ++at;
  }
  return at;
}

void set_value(std::string& content, const std::string& key, const std::string& value, const fs::path& path) {
  const toml::table file = parse(content, path);
  if (const toml::node* old = file.at_path(key).node()) {
    const size_t begin = offset_of(content, old->source().begin);
    content.replace(begin, offset_of(content, old->source().end) - begin, value);
    return;
  }
  const std::string ending = content.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  if (!content.ends_with('\n')) content += ending;
  const std::string table = key.substr(0, key.find('.'));
  const std::string line = key.substr(table.size() + 1) + " = " + value + ending;
  const toml::node* home = file.get(table);
  if (home == nullptr) {
    content += ending + "[" + table + "]" + ending + line;
    return;
  }
  const size_t start = offset_of(content, home->source().begin);
  if (content[start] == '[') {
    content.insert(content.find('\n', start) + 1, line);
  } else if (content[start] == '{') {
    content.insert(start + 1, line.substr(0, line.size() - ending.size()) + (home->as_table()->empty() ? "" : ", "));
  } else {
    content.insert(content.rfind('\n', start) + 1, table + "." + line);  // The table is written as dotted keys.
  }
}

}  // namespace

void read_studio_file(const fs::path& path, std::span<const Setting> settings) {
  const toml::table file = parse(read_text(path, kMostBytes), path);
  if (file.contains("version") && file["version"] != kVersion) {
    fail("{} is not a studio file of version {}, which is the one that this Stagekey reads", path.string(), kVersion);
  }
  for (const auto& [name, node] : file) {
    if (!node.is_table()) {
      check_known(std::string(name), node, settings, path);
      continue;
    }
    for (const auto& [key, value] : *node.as_table())
      check_known(text("{}.{}", name.str(), key.str()), value, settings, path);
  }
  for (const Setting& setting : settings) {
    const toml::node* node = file.at_path(setting.key).node();
    if (node == nullptr) continue;
    try {
      const std::string words = to_words(*node);
      const bool is_path = setting.value_name == "FILE" && !words.empty() && words.find("://") == std::string::npos;
      setting.set(is_path ? (path.parent_path() / words).string() : words);
    } catch (const Error& error) {
      fail("line {} of {}: {}: {}", node->source().begin.line, path.string(), setting.key, error.what());
    }
  }
}

void update_studio_file(const fs::path& path, const std::vector<std::pair<std::string, std::string>>& values) {
  const fs::path file = weakly_canonical(absolute(path));  // A link stays a link.
  std::string content = exists(file) ? read_text(file, kMostBytes) : text("version = {}\n", kVersion);
  for (const auto& [key, value] : values) set_value(content, key, value, path);
  parse(content, path);
  replace_file(file, content, true);
}

}  // namespace stagekey
