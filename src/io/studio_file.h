#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

// The TOML file that holds a rig.
namespace stagekey {

// One thing that a user can set, in the file and perhaps on the command line.
struct Setting {
  std::string key;         // "table.name".
  std::string option;      // Or empty.
  std::string value_name;  // "FILE" makes the file's value relative to its own folder.
  std::string help;
  // Takes the value as words: a list with commas, and a list of lists with semicolons. Throws if it is not valid.
  std::function<void(const std::string&)> set;
};

// Gives each of `settings`, in their order, its value from the file. A mistake is reported with its line, and an
// unknown key with the nearest that is known.
void read_studio_file(const std::filesystem::path& path, std::span<const Setting> settings);

// Gives keys new values, which are TOML, and leaves all else in the file as it is. Makes the file if there is none.
void update_studio_file(const std::filesystem::path& path,
                        const std::vector<std::pair<std::string, std::string>>& values);

}  // namespace stagekey
