#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/size.h"
#include "frame/source.h"

namespace CLI {
class App;
}

namespace stagekey::cli {

// Where a command declares what it takes. It keeps CLI11, which is slow to compile, in one file.
class Arguments {
 public:
  // Takes one value. It may throw a UsageError, which is then given the option's name.
  using Setter = std::function<void(const std::string&)>;

  explicit Arguments(CLI::App& command) : command_(command) {}

  // The heading that the next options go under in the help.
  void heading(std::string title) { heading_ = std::move(title); }

  // A name with no dash is a positional argument, and required unless it is in [brackets].
  void option(const std::string& names, const std::string& value_name, const std::string& help, const Setter& set);
  // One that may be given several times.
  void paths(const std::string& names, const std::string& value_name, const std::string& help,
             std::vector<std::filesystem::path>& values);
  void flag(const std::string& names, const std::string& help, bool& value);

  template <class Value, class Target>
  void choice(const std::string& names, const std::vector<std::pair<std::string, Value>>& choices,
              const std::string& help, Target& target) {
    std::string words;
    for (const auto& [word, value] : choices) words += (words.empty() ? "" : "|") + word;
    option(names, words, help, [choices, words, &target](const std::string& given) {
      for (const auto& [word, value] : choices) {
        if (word != given) continue;
        target = value;
        return;
      }
      fail<UsageError>("{} is not one of {}", given, words);
    });
  }

 private:
  CLI::App& command_;
  std::string heading_ = "Options";
};

// One subcommand. Its options are its members.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  // The exit status.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

// Parses the command line and runs the command that it names. Returns the exit status.
int dispatch(int count, char** words, const std::vector<CommandEntry>& commands);

// These throw a UsageError unless all of `words` is such a value.
int64_t parse_integer(const std::string& words, int64_t lowest, int64_t highest);
double parse_number(const std::string& words, double lowest, double highest);
Size parse_size(const std::string& words);
FrameRange parse_frame_range(const std::string& words);
Fraction parse_frame_rate(const std::string& words);

}  // namespace stagekey::cli
