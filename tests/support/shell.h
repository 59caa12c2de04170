#pragma once

#include <filesystem>
#include <string>

namespace stagekey::test {

struct ShellResult {
  int status = 0;
  std::string out;
  std::string errors;
};

// Runs a Bash script in `folder`, with nothing on its standard input. A pipeline fails if any part does.
ShellResult run_shell(const std::filesystem::path& folder, const std::string& script);

// One word for the shell.
std::string quote(const std::string& word);

}  // namespace stagekey::test
