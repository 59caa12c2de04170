#pragma once

#include <filesystem>
#include <string>

#include "pipeline/evaluation.h"

namespace stagekey {

// One line for each clip, and one for the mean of several.
std::string score_table(const Evaluation& evaluation);

// One self-contained HTML page: the scores, the error over time, and the worst frames beside the truth.
std::string report_page(const Evaluation& evaluation);

// Throws unless write_report could go ahead, so that a long evaluation is not wasted.
void check_report_path(const std::filesystem::path& path, bool overwrite);
void write_report(const Evaluation& evaluation, const std::filesystem::path& path, bool overwrite);

}  // namespace stagekey
