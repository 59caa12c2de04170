#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "frame/sink.h"
#include "frame/source.h"

namespace stagekey {

enum class Codec { prores, vp9, ffv1, h264, hevc, png, exr, jpeg, raw };

enum class Content {
  cut_out,  // Colour with straight alpha.
  picture,  // Opaque colour. Any alpha that the frames have is ignored.
  key,      // Grey frames that hold alpha.
};

struct OutputOptions {
  std::filesystem::path path;  // The extension picks the format. It may hold %04d, or be "-" for standard output.
  Content content = Content::cut_out;
  std::optional<Codec> codec;  // One of codecs_for(path). By default, the first.
  std::optional<int> bits;     // 8, or more for the format's deeper form. By default it follows the frames.
  std::optional<int> crf;      // The quality of H.264, HEVC and VP9. Lower is better.
  bool overwrite = false;
  bool uses_hardware = true;
  FrameRange frames;  // Of the source. A part that leaves out the start has its times moved to start at zero.
};

// What a file of this name can hold, usual one first. Throws if the extension is not one of ours.
std::vector<Codec> codecs_for(const std::filesystem::path& path);
Codec codec_of(const OutputOptions& options);
bool holds_alpha(Codec codec);

// Throws if the format cannot hold the content.
void check_format(const OutputOptions& options);

// The number in the file name of a source's frame.
int64_t file_number(const SourceInfo& info, int64_t index);

// The files that are there now and that this output could replace.
std::vector<std::filesystem::path> files_in_the_way(const OutputOptions& options, const SourceInfo& info);

// For frames from a source that `info` describes.
std::unique_ptr<Sink> open_output(const OutputOptions& options, const SourceInfo& info);

}  // namespace stagekey
