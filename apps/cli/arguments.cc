#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <iostream>

namespace stagekey::cli {
namespace {

template <class Number>
Number parse_in_range(const std::string& words, Number lowest, Number highest, const char* kind) {
  Number value{};
  const char* end = words.data() + words.size();
  const auto [stop, error] = std::from_chars(words.data(), end, value);
  if (error != std::errc() || stop != end || !(value >= lowest && value <= highest)) {
    fail<UsageError>("\"{}\" is not {} from {} to {}", words, kind, lowest, highest);
  }
  return value;
}

std::pair<std::string, std::string> split(const std::string& words, char separator, const char* form) {
  const size_t at = words.find(separator);
  if (at == std::string::npos) fail<UsageError>("\"{}\" is not of the form {}", words, form);
  return {words.substr(0, at), words.substr(at + 1)};
}

}  // namespace

void Arguments::option(const std::string& names, const std::string& value_name, const std::string& help,
                       const Setter& set) {
  const auto set_or_explain = [=](const std::string& value) {
    try {
      set(value);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", names, error.what());
    }
  };
  const bool is_bracketed = names.starts_with('[');
  command_
      .add_option_function<std::string>(is_bracketed ? names.substr(1, names.size() - 2) : names, set_or_explain, help)
      ->type_name(value_name)
      ->group(heading_)
      ->required(!is_bracketed && !names.starts_with('-'));
}

void Arguments::paths(const std::string& names, const std::string& value_name, const std::string& help,
                      std::vector<std::filesystem::path>& values) {
  const bool is_positional = !names.starts_with('-');
  // Not add_option_function, which would read a name in square brackets as a list.
  const auto set = [&values, names](const CLI::results_t& given) {
    if (std::ranges::any_of(given, &std::string::empty)) fail<UsageError>("{}: the name is empty", names);
    values.assign(given.begin(), given.end());
    return true;
  };
  command_.add_option(names, set, help)
      ->type_name(value_name)
      ->group(heading_)
      ->required(is_positional)
      ->expected(1, is_positional ? CLI::detail::expected_max_vector_size : 1)
      ->allow_extra_args(is_positional)
      ->take_all();
}

void Arguments::flag(const std::string& names, const std::string& help, bool& value) {
  command_.add_flag(names, value, help)->group(heading_);
}

int dispatch(int count, char** words, const std::vector<CommandEntry>& commands) {
  CLI::App program("Keys people out of video without a green screen.", "stagekey");
  program.set_version_flag("--version", "stagekey " STAGEKEY_VERSION);
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(34);
  for (const CommandEntry& entry : commands) {
    Arguments arguments(*program.add_subcommand(entry.name, entry.summary));
    entry.command->declare(arguments);
  }
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{}; see --help", error.what());
  }
  for (const CommandEntry& entry : commands) {
    if (program.got_subcommand(entry.name)) return entry.command->run();
  }
  std::cerr << program.help();
  fail<UsageError>("name a command, as in: stagekey matte clip.mp4");
}

int64_t parse_integer(const std::string& words, int64_t lowest, int64_t highest) {
  return parse_in_range(words, lowest, highest, "a whole number");
}

double parse_number(const std::string& words, double lowest, double highest) {
  return parse_in_range(words, lowest, highest, "a number");
}

Size parse_size(const std::string& words) {
  const auto [width, height] = split(words, 'x', "WIDTHxHEIGHT");
  return {static_cast<int>(parse_integer(width, 1, kMaxImageSide)),
          static_cast<int>(parse_integer(height, 1, kMaxImageSide))};
}

FrameRange parse_frame_range(const std::string& words) {
  const auto [first, last] = split(words, ':', "FIRST:LAST");
  FrameRange range{.first = first.empty() ? 0 : parse_integer(first, 0, INT32_MAX)};
  if (!last.empty()) range.last = parse_integer(last, range.first, INT32_MAX);
  return range;
}

Fraction parse_frame_rate(const std::string& words) {
  if (words.find('/') != std::string::npos) {
    const auto [frames, seconds] = split(words, '/', "N/D");
    return {static_cast<int>(parse_integer(frames, 1, 1000000)), static_cast<int>(parse_integer(seconds, 1, 1000000))};
  }
  const double rate = parse_number(words, 0.001, 999);
  const int whole = static_cast<int>(std::lround(rate));
  if (rate == whole) return {whole, 1};
  // 23.976, 29.97 and 59.94 are the names of exact fractions.
  if (std::abs(rate - whole / 1.001) < 0.005) return {whole * 1000, 1001};
  return {static_cast<int>(std::lround(rate * 1000)), 1000};
}

}  // namespace stagekey::cli
