#include <exception>
#include <new>
#include <vector>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/console.h"

int main(int count, char** words) {
  using namespace stagekey::cli;
  try {
    std::vector<CommandEntry> commands;
    commands.push_back({"matte", "Cut the people out of video or pictures", matte_command()});
    commands.push_back({"composite", "Stand the subject in a 3D set behind a tracked camera", composite_command()});
    commands.push_back({"demo", "Make a short video that shows input, matte and composite", demo_command()});
    commands.push_back({"track", "Watch or record a camera tracker", track_command()});
    commands.push_back({"calibrate", "Find the lens, the tracker's offset and its delay", calibrate_command()});
    commands.push_back({"eval", "Score a matte against the true one", eval_command()});
    commands.push_back({"bench", "Time the network on this machine", bench_command()});
    commands.push_back({"info", "Show the engines, CPU features and model in use", info_command()});
    return dispatch(count, words, commands);
  } catch (const stagekey::UsageError& error) {
    print_error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
    return 1;
  } catch (const std::exception& error) {
    print_error(error.what());
    return 1;
  }
}
