#include "cli/matte_options.h"

#include "cli/network_options.h"

namespace stagekey::cli {

void declare_input_options(Arguments& arguments, MatteJob& job) {
  arguments.heading("Input");
  arguments.option("--frames", "FIRST:LAST", "Only these frames, counting from 0 and including both ends",
                   [&](const std::string& value) { job.frames = parse_frame_range(value); });
  arguments.option("--fps", "RATE", "The frame rate of images, such as 24, 29.97 or 30000/1001; 25 by default",
                   [&](const std::string& value) { job.input_options.read.frame_rate = parse_frame_rate(value); });
}

void declare_output_options(Arguments& arguments, MatteRequest& request) {
  arguments.heading("Output");
  arguments.paths(
      "-o,--output", "FILE",
      "The cut-out: .mov, .webm, .mkv, %04d.png or %04d.exr; .mp4 or .jpg with a background; a folder; or - "
      "for raw frames. May be repeated. {name} stands for the input's name",
      request.outputs);
  arguments.paths("--alpha", "FILE", "The key, as grey; .mkv and .png are lossless", request.keys);
  arguments.paths("--foreground", "FILE", "The fill: the cut-out's colour with no alpha", request.fills);
  arguments.option("--background", "COLOUR|blur|FILE", "Put a colour, a blur, a picture or a looping video behind",
                   [&](const std::string& value) { request.job.background = value; });
  arguments.choice<Codec>("--codec", {{"h264", Codec::h264}, {"hevc", Codec::hevc}},
                          "For -o files in .mp4, .mov or .mkv, with a background", request.file.codec);
  arguments.choice<int>("--bits", {{"8", 8}, {"10", 10}, {"16", 16}},
                        "8, or the format's deeper form; by default as the input", request.file.bits);
  arguments.option("--crf", "N", "The quality of H.264, HEVC and VP9; lower is better",
                   [&](const std::string& value) { request.file.crf = static_cast<int>(parse_integer(value, 0, 51)); });
  arguments.flag("--overwrite", "Replace outputs that exist", request.file.overwrite);
}

void declare_matte_options(Arguments& arguments, MatteOptions& options) {
  arguments.heading("Matte");
  arguments.choice<Method>(
      "--method", {{"auto", Method::automatic}, {"rvm", Method::rvm}, {"depth", Method::depth}, {"bsf", Method::bsf}},
      "auto is the best matte from what was given; the others are as published", options.method);
  arguments.choice<Quality>("--quality", {{"normal", Quality::normal}, {"best", Quality::best}},
                            "best lets auto spend up to five times as long", options.colour.quality);
  declare_stream_options(arguments, options.colour.ratio, options.colour.threads);

  arguments.heading("Edge");
  const auto number = [&](const char* name, const char* unit, const char* help, double& target, double lowest,
                          double highest) {
    arguments.option(name, unit, help,
                     [=, &target](const std::string& value) { target = parse_number(value, lowest, highest); });
  };
  EdgeControls& edge = options.edge;
  number("--black-point", "ALPHA", "Alpha up to this, from 0 to 1, becomes clear", edge.black_point, 0, 1);
  number("--white-point", "ALPHA", "Alpha from this up becomes opaque", edge.white_point, 0, 1);
  number("--choke", "PIXELS", "Move the edge inward, or outward if negative", edge.choke, -kMaxEdgePixels,
         kMaxEdgePixels);
  number("--feather", "PIXELS", "Soften the edge", edge.feather, 0, kMaxEdgePixels);
}

}  // namespace stagekey::cli
