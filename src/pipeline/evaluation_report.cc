#include "pipeline/evaluation_report.h"

#include <algorithm>

#include "base/error.h"
#include "io/data_url.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/still.h"

namespace stagekey {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="Stagekey report 1"><title>Matte evaluation</title>
<style>
body{font:15px system-ui,sans-serif;max-width:1200px;margin:2em auto;padding:0 1em;color:#222;background:#fff}
table{border-collapse:collapse}td,th{padding:.25em .9em;border-bottom:1px solid #ddd;text-align:right}
td:first-child,th:first-child{text-align:left}h3{margin:1.2em 0 .3em;overflow-wrap:anywhere}
.row{display:flex;gap:8px}.row>*{flex:1;min-width:0;margin:0}img,svg{width:100%}figcaption{color:#555}
svg{font-size:12px}polyline{fill:none;stroke-width:1.5;stroke-linecap:round;stroke-linejoin:round}
</style><h1>Matte evaluation</h1>
)";

std::string escaped(std::string_view words) {
  std::string safe;
  for (const char letter : words) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    safe += is_markup ? text("&#{};", int{letter}) : std::string(1, letter);
  }
  return safe;
}

// The cells of the score table, headings first.
std::vector<std::vector<std::string>> table_cells(const Evaluation& evaluation) {
  std::vector<std::vector<std::string>> rows{{"Clip", "Frames"}};
  const size_t measures =
      std::ranges::max(evaluation.clips, {}, [](const ClipScores& clip) { return clip.mean.size(); }).mean.size();
  for (size_t i = 0; i < measures; ++i) rows.front().emplace_back(kMeasures.at(i).title);
  const auto add = [&](const std::string& name, size_t frames, const Scores& scores) {
    rows.push_back({name, std::to_string(frames)});
    for (size_t i = 0; i < measures; ++i) rows.back().push_back(i < scores.size() ? text("{:.3f}", scores[i]) : "-");
  };
  size_t frames = 0;
  for (const ClipScores& clip : evaluation.clips) {
    add(clip.name, clip.frames.size(), clip.mean);
    frames += clip.frames.size();
  }
  if (evaluation.clips.size() > 1) add("Mean", frames, evaluation.mean);
  return rows;
}

std::string chart(const ClipScores& clip, size_t measure) {
  constexpr int kLeft = 52;
  constexpr int kWidth = 330;
  constexpr int kTop = 8;
  constexpr int kHeight = 100;
  double highest = 1e-3;
  for (const Scores& scores : clip.frames) highest = std::max(highest, scores[measure]);
  const size_t last = clip.frames.size() - 1;
  std::string points;
  // A single frame is drawn as a level line.
  for (size_t i = 0, steps = std::max<size_t>(last, 1); i <= steps; ++i) {
    points += text("{:.1f},{:.1f} ", kLeft + kWidth * static_cast<double>(i) / static_cast<double>(steps),
                   kTop + kHeight * (1 - clip.frames[std::min(i, last)][measure] / highest));
  }
  return text(R"(<figure><figcaption>{} by frame</figcaption><svg viewBox="0 0 390 126">)"
              R"(<path d="M52 8v100h330" fill="none" stroke="#999"/><polyline stroke="#1565c0" points="{}"/>)"
              R"(<g text-anchor="end"><text x="48" y="14">{:.3g}</text><text x="48" y="110">0</text>)"
              R"(<text x="382" y="123">{}</text></g><text x="52" y="123">0</text></svg></figure>)",
              kMeasures.at(measure).title, points, highest, last);
}

Image error_picture(const BadFrame& frame) {
  Image picture(frame.truth.size(), PixelFormat::rgb8);
  for (int y = 0; y < picture.size().height; ++y) {
    const uint8_t* predicted = frame.predicted.view().row<uint8_t>(y);
    const uint8_t* truth = frame.truth.view().row<uint8_t>(y);
    auto* out = picture.mutable_view().row<uint8_t>(y);
    for (int x = 0; x < picture.size().width; ++x) {
      const int extra = std::max(0, predicted[x] - truth[x]);
      const int missing = std::max(0, truth[x] - predicted[x]);
      const int agreed = std::min(predicted[x], truth[x]) / 4;
      for (const int value : {extra, (extra + 2 * missing) / 3, missing}) *out++ = static_cast<uint8_t>(agreed + value);
    }
  }
  return picture;
}

std::string figure(const Image& picture, std::string_view caption) {
  return text(R"(<figure><img alt="{0}" src="{1}"><figcaption>{0}</figcaption></figure>)", caption,
              data_url("image/png", encode_png(picture)));
}

}  // namespace

std::string score_table(const Evaluation& evaluation) {
  const auto rows = table_cells(evaluation);
  size_t widest = 0;
  for (const auto& row : rows) widest = std::max(widest, row.front().size());
  std::string table;
  for (const auto& row : rows) {
    table += text("{}{:<{}}", table.empty() ? "" : "\n", row.front(), widest);
    for (size_t i = 1; i < row.size(); ++i) table += text(" {:>9}", row[i]);
  }
  return table;
}

std::string report_page(const Evaluation& evaluation) {
  std::string page = std::string(kHead) + "<table>";
  const char* tag = "th";
  for (const auto& row : table_cells(evaluation)) {
    page += "<tr>";
    for (const std::string& cell : row) page += text("<{0}>{1}</{0}>", tag, escaped(cell));
    page += "</tr>\n";
    tag = "td";
  }
  page += "</table><p>Lower is better.</p><h2>Error over time</h2>\n";
  for (const ClipScores& clip : evaluation.clips) {
    page += text("<h3>{}</h3><div class=\"row\">{}{}{}</div>\n", escaped(clip.name), chart(clip, 0), chart(clip, 2),
                 chart(clip, 4));
  }
  page += "<h2>Worst frames</h2>\n";
  for (const BadFrame& frame : evaluation.worst) {
    page += text("<h3>{}, frame {}: MAD {:.3f}</h3><div class=\"row\">{}{}{}</div>\n", escaped(frame.clip), frame.index,
                 frame.mad, figure(frame.predicted, "Predicted"), figure(frame.truth, "Truth"),
                 figure(error_picture(frame), "Error: orange is extra, blue is missing"));
  }
  return page + "</html>\n";
}

void check_report_path(const std::filesystem::path& path, bool overwrite) {
  // No input has these extensions, so the report can never replace one.
  if (extension_of(path) != ".html" && extension_of(path) != ".htm") {
    fail<UsageError>("the report is a web page, so its name must end in .html, unlike {}", path.string());
  }
  if (!overwrite && is_taken(path)) fail("{} exists; add --overwrite to replace it", path.string());
}

void write_report(const Evaluation& evaluation, const std::filesystem::path& path, bool overwrite) {
  replace_file(path, report_page(evaluation), overwrite);
}

}  // namespace stagekey
