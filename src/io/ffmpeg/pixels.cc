#include "io/ffmpeg/pixels.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "frame/ycbcr.h"

namespace stagekey::av {
namespace {

// In PixelFormat's order.
constexpr std::array kFormats{AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16, AV_PIX_FMT_RGB24,  AV_PIX_FMT_RGB48,
                              AV_PIX_FMT_RGBA,  AV_PIX_FMT_RGBA64, AV_PIX_FMT_RGBAF32};

const AVPixFmtDescriptor& descriptor_of(int format) {
  const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(format));
  if (descriptor == nullptr) fail("the picture has no known pixel format");
  return *descriptor;
}

// Whether frame/ycbcr.h can work on the format as it is.
bool is_plain_planar(const AVPixFmtDescriptor& format) {
  if ((format.flags & ~(AV_PIX_FMT_FLAG_PLANAR | AV_PIX_FMT_FLAG_ALPHA)) != 0) return false;
  for (int c = 0; c < format.nb_components; ++c) {
    if (format.comp[c].plane != c || format.comp[c].shift != 0) return false;
  }
  return format.log2_chroma_w <= 1 && format.log2_chroma_h <= 1;
}

// The plain planar format that loses nothing of a YCbCr or grey one.
AVPixelFormat planar_twin(const AVPixFmtDescriptor& format) {
  if (format.nb_components < 3) return AV_PIX_FMT_GRAY16;
  if (format.nb_components == 4) return AV_PIX_FMT_YUVA444P16;
  const bool deep = format.comp[0].depth > 8;
  if (format.log2_chroma_h > 0) return deep ? AV_PIX_FMT_YUV420P16 : AV_PIX_FMT_YUV420P;
  if (format.log2_chroma_w > 0) return deep ? AV_PIX_FMT_YUV422P16 : AV_PIX_FMT_YUV422P;
  return deep ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
}

template <class Byte>
BasicPlanes<Byte> planes_of(const AVFrame& frame, const ColourTags& tags) {
  const AVPixFmtDescriptor& format = descriptor_of(frame.format);
  const int bits = format.comp[0].depth;
  const Size luma{frame.width, frame.height};
  const Size chroma{divide_up(luma.width, 1 << format.log2_chroma_w),
                    divide_up(luma.height, 1 << format.log2_chroma_h)};
  const auto plane = [&](int index, Size size) {
    return BasicImageView<Byte>{index < format.nb_components ? frame.data[index] : nullptr, size, frame.linesize[index],
                                integer_format(1, bits > 8)};
  };
  return {plane(0, luma), plane(1, chroma), plane(2, chroma), plane(3, luma), bits, tags.matrix, tags.full_range};
}

ChromaSiting siting_of(const AVFrame& frame) {
  int x = 0;
  int y = 0;
  if (av_chroma_location_enum_to_pos(&x, &y, frame.chroma_location) < 0) return {};
  return {static_cast<float>(x) / 256, static_cast<float>(y) / 256};
}

std::shared_ptr<const StoredSamples> keep_samples(const std::shared_ptr<AVFrame>& planar, ChromaSiting siting,
                                                  Orientation orientation, const Frame& frame) {
  const BasicPlanes<uint8_t> planes = planes_of<uint8_t>(*planar, frame.tags);
  const auto upright = [&](MutableImageView plane) { return orient(Image(plane, planar), orientation); };
  // On an odd side the last chroma sample has one pixel, and a flip brings that to the front.
  const auto flip = [](float position, int side) { return (side % 2 == 0 ? 1.0F : 0.0F) - position; };
  if (orientation.transposes) std::swap(siting.x, siting.y);
  if (orientation.flips_x) siting.x = flip(siting.x, frame.colour.size().width);
  if (orientation.flips_y) siting.y = flip(siting.y, frame.colour.size().height);
  if (siting.x < 0 || siting.y < 0) return nullptr;
  return std::make_shared<StoredSamples>(StoredSamples{frame.colour, upright(planes.luma), upright(planes.cb),
                                                       upright(planes.cr), planes.bits, planes.matrix,
                                                       planes.full_range, siting});
}

// A frame whose plane shares the image's pixels.
void attach(const Image& image, AVFrame& frame, int plane) {
  auto kept = std::make_unique<Image>(image);
  const MutableImageView pixels = kept->mutable_view();
  const auto release = [](void* owner, uint8_t*) { delete static_cast<Image*>(owner); };
  frame.buf[plane] =
      allocated(av_buffer_create(pixels.data, pixels.stride * pixels.size.height, release, kept.release(), 0));
  frame.data[plane] = pixels.data;
  frame.linesize[plane] = static_cast<int>(pixels.stride);
}

FramePtr empty_frame(Size size, AVPixelFormat format) {
  FramePtr frame = new_frame();
  frame->width = size.width;
  frame->height = size.height;
  frame->format = format;
  return frame;
}

FramePtr wrap(const Image& image) {
  FramePtr frame = empty_frame(image.size(), kFormats.at(static_cast<size_t>(image.format())));
  attach(image, *frame, 0);
  return frame;
}

// Its planes are Images, so that their memory is reused.
FramePtr allocate_frame(Size size, AVPixelFormat format) {
  FramePtr frame = empty_frame(size, format);
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    const int rows = divide_up(size.height, plane == 1 || plane == 2 ? 1 << descriptor_of(format).log2_chroma_h : 1);
    const int words = divide_up(av_image_get_linesize(format, size.width, plane), bytes_per_pixel(PixelFormat::rgba16));
    attach(Image({words, rows}, PixelFormat::rgba16), *frame, plane);
  }
  return frame;
}

}  // namespace

PixelLayout layout_of(int format) {
  const AVPixFmtDescriptor& descriptor = descriptor_of(format);
  const bool is_rgb = (descriptor.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_XYZ)) != 0;
  return {.bits = descriptor.comp[0].depth,
          .is_grey = !is_rgb && descriptor.nb_components < 3,
          .has_alpha = (descriptor.flags & AV_PIX_FMT_FLAG_ALPHA) != 0,
          .is_ycbcr = !is_rgb && descriptor.nb_components >= 3};
}

ColourTags tags_of(const AVFrame& frame) {
  ColourTags tags;
  if (frame.color_primaries != AVCOL_PRI_RESERVED0) tags.primaries = static_cast<Primaries>(frame.color_primaries);
  if (frame.color_trc != AVCOL_TRC_RESERVED0) tags.transfer = static_cast<Transfer>(frame.color_trc);
  if (!layout_of(frame.format).is_ycbcr) return tags;
  tags.full_range = frame.color_range == AVCOL_RANGE_JPEG;
  switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_FCC:
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
    case AVCOL_SPC_SMPTE240M:
    case AVCOL_SPC_BT2020_NCL:
      tags.matrix = static_cast<Matrix>(frame.colorspace);
      break;
    default: {
      const bool is_standard_definition =
          std::max(frame.width, frame.height) < 1280 && std::min(frame.width, frame.height) <= 576;
      tags.matrix = is_standard_definition ? Matrix::smpte170m : Matrix::bt709;
      if (tags.primaries == Primaries::bt2020 || frame.colorspace == AVCOL_SPC_BT2020_CL) tags.matrix = Matrix::bt2020;
    }
  }
  return tags;
}

Orientation orientation_of(const AVFrame& frame) {
  const AVFrameSideData* tag = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  std::array<int32_t, 9> m{};
  if (tag == nullptr || tag->size < sizeof m) return {};
  std::memcpy(m.data(), tag->data, sizeof m);
  // The pixel (x, y) is shown at (m[0] x + m[3] y, m[1] x + m[4] y). Other angles go to the nearest quarter turn.
  if (std::llabs(m[1]) > std::llabs(m[0])) return {.transposes = true, .flips_x = m[3] < 0, .flips_y = m[1] < 0};
  return {.flips_x = m[0] < 0, .flips_y = m[4] < 0};
}

void PixelConverter::repack(const AVFrame& from, AVFrame& to) {
  // This older interface leaves the range and the transfer curve alone, whatever the frames' tags say.
  scaler_.reset(sws_getCachedContext(scaler_.release(), from.width, from.height,
                                     static_cast<AVPixelFormat>(from.format), to.width, to.height,
                                     static_cast<AVPixelFormat>(to.format),
                                     SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, nullptr, nullptr, nullptr));
  if (!scaler_) fail("cannot convert {} pixels to {}", descriptor_of(from.format).name, descriptor_of(to.format).name);
  check(sws_scale(scaler_.get(), from.data, from.linesize, 0, from.height, to.data, to.linesize), "convert pixels");
}

FramePtr PixelConverter::to_planar(const AVFrame& frame) {
  const AVPixFmtDescriptor& stored = descriptor_of(frame.format);
  if (is_plain_planar(stored)) return FramePtr(allocated(av_frame_clone(&frame)));
  FramePtr planar = allocate_frame({frame.width, frame.height}, planar_twin(stored));
  repack(frame, *planar);
  return planar;
}

void PixelConverter::decode(const AVFrame& decoded, PixelFormat format, Orientation orientation, Frame& frame) {
  const Size size{decoded.width, decoded.height};
  const PixelLayout layout = layout_of(decoded.format);
  const int channels = channel_count(format);
  frame.tags = tags_of(decoded);
  const bool expands_grey = layout.is_grey && decoded.color_range == AVCOL_RANGE_MPEG && channels > 1;
  if (!layout.is_ycbcr && !expands_grey) {
    const int colours = layout.is_grey ? 1 : 3;
    const Image image(size, integer_format(layout.has_alpha && channels == 4 ? 4 : colours, layout.bits > 8));
    repack(decoded, *wrap(image));
    frame.colour = orient(convert(image, format), orientation);
    return;
  }
  const std::shared_ptr<AVFrame> planar = to_planar(decoded);
  auto planes = planes_of<const uint8_t>(*planar, frame.tags);
  if (expands_grey) planes.full_range = false;
  if (channels == 1) planes.cb = planes.cr = {};
  Image image(size, integer_format(std::max(3, channels), is_deep(format)));
  ycbcr_to_rgb(planes, siting_of(decoded), image.mutable_view());
  frame.colour = orient(convert(image, format), orientation);
  if (layout.is_ycbcr && channels == 3) frame.samples = keep_samples(planar, siting_of(decoded), orientation, frame);
}

FramePtr PixelConverter::to_frame(const Image& image, AVPixelFormat format, const ColourTags& tags,
                                  const StoredSamples* samples) {
  const PixelLayout layout = layout_of(format);
  FramePtr frame;
  if (layout.is_ycbcr) {
    const AVPixFmtDescriptor& wanted = descriptor_of(format);
    frame = allocate_frame(image.size(), is_plain_planar(wanted) ? format : planar_twin(wanted));
    const PixelFormat rgb = integer_format(std::max(3, channel_count(image.format())), is_deep(image.format()));
    const Image picture = convert(image, rgb);
    rgb_to_ycbcr(picture.view(), planes_of<uint8_t>(*frame, tags));
    if (samples != nullptr) restore_samples(*samples, picture.view(), planes_of<uint8_t>(*frame, tags));
  } else {
    const int colours = layout.is_grey ? 1 : 3;
    frame = wrap(convert(image, integer_format(layout.has_alpha ? 4 : colours, layout.bits > 8)));
  }
  if (frame->format == format) return frame;
  FramePtr repacked = allocate_frame(image.size(), format);
  repack(*frame, *repacked);
  return repacked;
}

}  // namespace stagekey::av
