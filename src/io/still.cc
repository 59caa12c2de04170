#include "io/still.h"

#include <algorithm>
#include <array>

#include "base/machine.h"
#include "io/ffmpeg/carried.h"
#include "io/ffmpeg/pixels.h"

namespace stagekey {
namespace {

std::string encode_still(av::CodecPtr encoder, const Image& image, const ColourTags& tags, const SourceInfo& info) {
  encoder->width = image.size().width;
  encoder->height = image.size().height;
  encoder->time_base = {1, 1};
  encoder->color_range = AVCOL_RANGE_JPEG;
  encoder->sample_aspect_ratio = av::rational(info.pixel_aspect);
  av::check(avcodec_open2(encoder.get(), nullptr, nullptr), "start the picture encoder");
  const av::FramePtr frame = av::PixelConverter().to_frame(image, encoder->pix_fmt, tags);
  if (info.extras && channel_count(image.format()) > 1) av_frame_copy_props(frame.get(), info.extras->side_data.get());
  frame->quality = encoder->global_quality;
  frame->color_range = AVCOL_RANGE_JPEG;
  frame->colorspace = static_cast<AVColorSpace>(tags.matrix);
  frame->color_primaries = static_cast<AVColorPrimaries>(tags.primaries);
  frame->color_trc = static_cast<AVColorTransferCharacteristic>(tags.transfer);
  std::string bytes;
  av::encode(*encoder, frame.get(),
             [&](const av::PacketPtr& packet) { bytes.assign(packet->data, packet->data + packet->size); });
  return bytes;
}

}  // namespace

std::string encode_png(const Image& image, const ColourTags& tags, const SourceInfo& info) {
  // In PixelFormat's order.
  constexpr std::array kFormats{AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16BE, AV_PIX_FMT_RGB24,   AV_PIX_FMT_RGB48BE,
                                AV_PIX_FMT_RGBA,  AV_PIX_FMT_RGBA64BE, AV_PIX_FMT_RGBA64BE};
  av::CodecPtr encoder = av::require_encoder("png");
  encoder->pix_fmt = kFormats.at(static_cast<size_t>(image.format()));
  encoder->compression_level = 1;
  // Tagging standard-range video would make browsers and editors show its PNG frames at another gamma than the video.
  const bool needs_tags = tags.is_hdr() || (tags.primaries != Primaries::bt709 && tags.primaries != Primaries::unknown);
  return encode_still(std::move(encoder), image, needs_tags ? ColourTags{tags.primaries, tags.transfer} : ColourTags{},
                      info);
}

std::string encode_jpeg(const Image& image, const SourceInfo& info) {
  av::CodecPtr encoder = av::require_encoder("mjpeg");
  encoder->pix_fmt = AV_PIX_FMT_YUV444P;
  encoder->flags |= AV_CODEC_FLAG_QSCALE;
  encoder->global_quality = 2 * FF_QP2LAMBDA;
  return encode_still(std::move(encoder), image, {.matrix = Matrix::bt470bg}, info);
}

int pictures_at_once() { return std::clamp(usable_cores(), 2, 6); }

}  // namespace stagekey
