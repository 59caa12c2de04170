#include "io/exr.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "frame/convert.h"
#include "frame/pixel.h"

namespace stagekey {
namespace {

const Imf::Chromaticities& wide_gamut() {
  static const Imf::Chromaticities bt2020({0.708F, 0.292F}, {0.170F, 0.797F}, {0.131F, 0.046F}, {0.3127F, 0.3290F});
  return bt2020;
}

Size size_of(const Imath::Box2i& window) {
  const auto side = [](int64_t low, int64_t high) {
    return static_cast<int>(std::min<int64_t>(high - low + 1, INT32_MAX));
  };
  const Size size{side(window.min.x, window.max.x), side(window.min.y, window.max.y)};
  check_image_size(size);
  return size;
}

SourceInfo describe(const Imf::RgbaInputFile& file) {
  SourceInfo info{.bits = 16, .has_alpha = (file.channels() & Imf::WRITE_A) != 0};
  const Imf::Rational aspect(std::clamp(file.pixelAspectRatio(), 0.25F, 4.0F));
  info.pixel_aspect = {aspect.n, static_cast<int>(aspect.d)};
  if (Imf::hasTimeCode(file.header())) {
    const Imf::TimeCode& code = Imf::timeCode(file.header());
    info.timecode = text("{:02}:{:02}:{:02}{}{:02}", code.hours(), code.minutes(), code.seconds(),
                         code.dropFrame() ? ';' : ':', code.frame());
  }
  return info;
}

void add_timecode(Imf::Header& header, const std::string& timecode) {
  constexpr size_t kLength = 11;
  constexpr int kMostFrames = 29;  // The attribute has no room for faster rates.
  if (timecode.size() != kLength) return;
  const auto field = [&](size_t index) { return std::stoi(timecode.substr(3 * index, 2)); };
  if (field(3) <= kMostFrames) Imf::addTimeCode(header, {field(0), field(1), field(2), field(3), timecode[8] == ';'});
}

Frame read_file(const std::filesystem::path& path, SourceInfo& info) {
  Imf::RgbaInputFile file(path.c_str());
  if ((file.channels() & (Imf::WRITE_RGB | Imf::WRITE_Y)) == 0) fail("it has no R, G, B or Y channel");
  info = describe(file);
  const Imath::Box2i shown = file.displayWindow();
  const Imath::Box2i stored = file.dataWindow();
  std::vector<Imf::Rgba> row(size_of(stored).width);
  Frame frame{.colour = Image(size_of(shown), PixelFormat::rgba_f32), .tags = {.transfer = Transfer::linear}};
  if (Imf::hasChromaticities(file.header()) && Imf::chromaticities(file.header()) == wide_gamut()) {
    frame.tags.primaries = Primaries::bt2020;
  }
  const MutableImageView picture = frame.colour.mutable_view();
  clear(picture);
  file.setFrameBuffer(Imf::ComputeBasePointer(row.data(), Imath::V2i(stored.min.x, 0), std::ssize(row)), 1, 0);
  for (int y = std::max(shown.min.y, stored.min.y); y <= std::min(shown.max.y, stored.max.y); ++y) {
    file.readPixels(y);
    for (int x = std::max(shown.min.x, stored.min.x); x <= std::min(shown.max.x, stored.max.x); ++x) {
      const Imf::Rgba& in = row[x - stored.min.x];
      const float gain = in.a > 0 ? 1 / in.a : 1;
      std::ranges::copy(std::array<float, 4>{in.r * gain, in.g * gain, in.b * gain, in.a},
                        picture.row<float>(y - shown.min.y) + ptrdiff_t{4} * (x - shown.min.x));
    }
  }
  return frame;
}

void premultiply_row(ImageView picture, Transfer transfer, int y, std::vector<Imf::Rgba>& out) {
  const float* table = linear_table(transfer);
  with_layout(picture.format, [&]<class Channel, int kChannels> {
    const Channel* in = picture.row<Channel>(y);
    for (Imf::Rgba& pixel : out) {
      const float alpha = kChannels == 3 ? 1 : rescale<float>(in[kChannels - 1]);
      const auto light = [&](int c) {
        if constexpr (kChannels == 1) return alpha;
        if constexpr (std::is_floating_point_v<Channel>) return in[c] * alpha;
        return table[rescale<uint16_t>(in[c])] * alpha;
      };
      pixel = alpha == 0 ? Imf::Rgba(0, 0, 0, 0) : Imf::Rgba(light(0), light(1), light(2), alpha);
      in += kChannels;
    }
  });
}

// The nearest sample, since a blend of two depths is neither surface.
void depth_row(const DepthMap& depth, Size size, int y, std::vector<float>& out) {
  const ImageView counts = depth.counts.view();
  const auto* in = counts.row<uint16_t>((2 * y + 1) * counts.size.height / (2 * size.height));
  for (int x = 0; x < size.width; ++x) {
    const int column = (2 * x + 1) * counts.size.width / (2 * size.width);
    out[x] = static_cast<float>(in[column]) * depth.metres_per_count;
  }
}

}  // namespace

Frame read_exr(const std::filesystem::path& path, SourceInfo& info) {
  try {
    return read_file(path, info);
  } catch (const std::exception& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

std::string encode_exr(const Frame& frame, const SourceInfo& info) {
  const Size size = frame.colour.size();
  Imf::Header header(size.width, size.height, static_cast<float>(info.pixel_aspect.value()));
  header.zipCompressionLevel() = 1;
  add_timecode(header, info.timecode);
  if (frame.tags.primaries == Primaries::bt2020) Imf::addChromaticities(header, wide_gamut());
  if (!info.is_still) Imf::addFramesPerSecond(header, {info.frame_rate.numerator, info.frame_rate.denominator});

  // A row stride of zero has the library take every row from the same place.
  std::vector<Imf::Rgba> row(size.width);
  std::vector<float> depths(size.width);
  Imf::FrameBuffer buffer;
  const auto add = [&](const char* name, Imf::PixelType type, void* first, size_t step) {
    header.channels().insert(name, Imf::Channel(type));
    buffer.insert(name, Imf::Slice(type, static_cast<char*>(first), step, 0));
  };
  add("R", Imf::HALF, &row[0].r, sizeof(Imf::Rgba));
  add("G", Imf::HALF, &row[0].g, sizeof(Imf::Rgba));
  add("B", Imf::HALF, &row[0].b, sizeof(Imf::Rgba));
  if (channel_count(frame.colour.format()) != 3) add("A", Imf::HALF, &row[0].a, sizeof(Imf::Rgba));
  if (frame.depth) add("Z", Imf::FLOAT, depths.data(), sizeof(float));

  Imf::StdOSStream bytes;
  {
    Imf::OutputFile file(bytes, header);
    file.setFrameBuffer(buffer);
    for (int y = 0; y < size.height; ++y) {
      premultiply_row(frame.colour.view(), frame.tags.transfer, y, row);
      if (frame.depth) depth_row(*frame.depth, size, y, depths);
      file.writePixels(1);
    }
  }
  return bytes.str();
}

}  // namespace stagekey
