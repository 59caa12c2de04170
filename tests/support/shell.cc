#include "support/shell.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "support/temp_folder.h"

namespace stagekey::test {

ShellResult run_shell(const std::filesystem::path& folder, const std::string& script) {
  const TempFolder capture;
  std::string shell = "bash";
  std::string option = "-c";
  std::string whole = text("exec </dev/null >{} 2>{}; set -o pipefail; cd {} || exit\n{}", quote(capture / "out"),
                           quote(capture / "errors"), quote(folder), script);
  const std::array<char*, 4> words{shell.data(), option.data(), whole.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, words.data(), environ) != 0 || waitpid(child, &status, 0) < 0) {
    fail("cannot run bash");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(capture / "out"),
          read_file(capture / "errors")};
}

std::string quote(const std::string& word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace stagekey::test
