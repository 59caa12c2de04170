#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "io/read_options.h"

// Stored pictures as they are, upright and progressive. input.h makes frames for the network of them.
namespace stagekey {

// A video, a still, a folder of images, a %04d pattern, or "-" for standard input. Frame::colour has `format`, and grey
// that is stored as grey keeps its values. With no format it is rgb8, rgb16 or, from EXR, linear rgba_f32.
// Source::info() tells how the first picture was stored.
std::unique_ptr<Source> open_pictures(const std::filesystem::path& path, std::optional<PixelFormat> format,
                                      const ReadOptions& options = {});

// One frame from each file, in the order given.
std::unique_ptr<Source> open_picture_list(std::vector<std::filesystem::path> files, std::optional<PixelFormat> format,
                                          const ReadOptions& options = {});

// The first picture of a file.
Image read_picture(const std::filesystem::path& path, PixelFormat format);

// The files that open_pictures reads.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path);

}  // namespace stagekey
