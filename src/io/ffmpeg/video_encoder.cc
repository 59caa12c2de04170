#include "io/ffmpeg/video_encoder.h"

extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/hwcontext.h>
}

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "frame/resize.h"
#include "io/ffmpeg/carried.h"

namespace stagekey::av {

struct VideoEncoder::Recipe {
  std::string encoder;
  AVPixelFormat format;
  Settings settings;
  std::string description;
  bool uses_vaapi = false;  // Which takes frames only in the GPU's own memory.

  static Recipe software(const OutputOptions& options, bool deep);
  static std::vector<Recipe> hardware(const OutputOptions& options, bool deep);
};

namespace {

constexpr int kMostThreads = 6;  // Each holds frames of its own.
constexpr int64_t kFewestPixelsForHardware = int64_t{1280} * 720;

bool is_delivery(Codec codec) { return codec == Codec::h264 || codec == Codec::hevc; }

std::string crf_of(const OutputOptions& options) {
  return std::to_string(options.crf.value_or(codec_of(options) == Codec::h264 ? 18 : 20));
}

// The tags of the file. Those that the source had are kept wherever the format allows.
ColourTags stored_tags(ColourTags tags, Codec codec) {
  if (codec == Codec::ffv1) return {tags.primaries, tags.transfer};
  if (tags.matrix == Matrix::rgb || codec == Codec::prores) tags.full_range = false;
  // ProRes can name only three matrices, and one of them is this one's twin.
  if (codec == Codec::prores && tags.matrix == Matrix::bt470bg) tags.matrix = Matrix::smpte170m;
  const bool is_rare = tags.matrix == Matrix::fcc || tags.matrix == Matrix::smpte240m;
  if (tags.matrix == Matrix::rgb || is_rare)
    tags.matrix = tags.primaries == Primaries::bt2020 ? Matrix::bt2020 : Matrix::bt709;
  return tags;
}

// Repeats the last column and row.
Image pad(const Image& image, Size size) {
  if (image.size() == size) return image;
  Image padded(size, image.format());
  const auto [width, height] = image.size();
  const MutableImageView out = padded.mutable_view();
  copy_pixels(image.view(), out.crop({0, 0, image.size()}));
  if (size.width > width) copy_pixels(out.crop({width - 1, 0, {1, height}}), out.crop({width, 0, {1, height}}));
  if (size.height > height)
    copy_pixels(out.crop({0, height - 1, {size.width, 1}}), out.crop({0, height, {size.width, 1}}));
  return padded;
}

AVBufferRef* vaapi_frames(Size size, AVPixelFormat format) {
  AVBufferRef* opened = nullptr;
  check(av_hwdevice_ctx_create(&opened, AV_HWDEVICE_TYPE_VAAPI, nullptr, nullptr, 0), "open VAAPI");
  const BufferPtr device(opened);
  BufferPtr frames(allocated(av_hwframe_ctx_alloc(device.get())));
  auto& pool = *reinterpret_cast<AVHWFramesContext*>(frames->data);
  pool.format = AV_PIX_FMT_VAAPI;
  pool.sw_format = format;
  pool.width = size.width;
  pool.height = size.height;
  check(av_hwframe_ctx_init(frames.get()), "make VAAPI frames");
  return frames.release();
}

}  // namespace

VideoEncoder::Recipe VideoEncoder::Recipe::software(const OutputOptions& options, bool deep) {
  const bool has_alpha = options.content == Content::cut_out;
  const AVPixelFormat subsampled = deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P;
  const char* depth = deep ? "10-bit " : "";
  switch (codec_of(options)) {
    case Codec::prores:
      // A fixed quantiser is several times faster than the encoder's search, and spends nothing on empty areas.
      return {"prores_ks",
              has_alpha ? AV_PIX_FMT_YUVA444P10 : AV_PIX_FMT_YUV444P10,
              {{"profile", "4444"},
               {"vendor", "apl0"},
               {"flags", "+qscale"},
               {"global_quality", std::to_string(2 * FF_QP2LAMBDA)},
               {"thread_type", "frame"}},
              "ProRes 4444"};
    case Codec::vp9:
      return {"libvpx-vp9",
              has_alpha ? AV_PIX_FMT_YUVA420P : subsampled,
              {{"crf", crf_of(options)},
               {"b", "0"},
               {"deadline", "realtime"},
               {"cpu-used", "7"},
               {"row-mt", "1"},
               {"lag-in-frames", "0"},
               {"g", "60"}},
              text("{}VP9", has_alpha ? "" : depth)};
    case Codec::h264:
      return {"libx264", subsampled, {{"crf", crf_of(options)}, {"preset", "veryfast"}}, text("{}H.264", depth)};
    case Codec::hevc:
      return {"libx265",
              subsampled,
              {{"crf", crf_of(options)},
               {"preset", "superfast"},
               {"x265-params", "log-level=none:bframes=0:rc-lookahead=5:open-gop=0"}},
              text("{}HEVC", depth)};
    default: {
      AVPixelFormat format = deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
      if (options.content == Content::picture) format = deep ? AV_PIX_FMT_GBRP16 : AV_PIX_FMT_0RGB32;
      if (has_alpha) format = deep ? AV_PIX_FMT_GBRAP16 : AV_PIX_FMT_RGB32;
      return {"ffv1", format, {{"level", "3"}, {"g", "1"}}, text("{}-bit FFV1", deep ? 16 : 8)};
    }
  }
}

std::vector<VideoEncoder::Recipe> VideoEncoder::Recipe::hardware(const OutputOptions& options, bool deep) {
  const std::string quality = crf_of(options);
  const Recipe plain = software(options, deep);
  const auto recipe = [&](const std::string& kind, Settings settings) {
    const std::string name = (codec_of(options) == Codec::h264 ? "h264_" : "hevc_") + kind;
    return Recipe{name, deep ? AV_PIX_FMT_P010 : AV_PIX_FMT_NV12, std::move(settings),
                  text("{} ({})", plain.description, name), kind == "vaapi"};
  };
  const int percent = std::clamp(100 - 3 * std::stoi(quality) / 2, 1, 100);
  return {recipe("videotoolbox", {{"flags", "+qscale"}, {"global_quality", std::to_string(percent * FF_QP2LAMBDA)}}),
          recipe("nvenc", {{"preset", "p5"}, {"rc", "vbr"}, {"cq", quality}, {"b", "0"}}),
          recipe("vaapi", {{"rc_mode", "CQP"}, {"qp", quality}}), recipe("qsv", {{"global_quality", quality}})};
}

VideoEncoder::VideoEncoder(const OutputOptions& options, const SourceInfo& info, const Frame& first)
    : size_(first.colour.size()), tags_(stored_tags(first.tags, codec_of(options))) {
  const Codec codec = codec_of(options);
  // Few players take 10-bit H.264, so only HDR, which 8 bits would ruin, gets it unasked.
  const bool follows_source = codec != Codec::h264 || first.tags.is_hdr();
  const bool deep = options.bits ? *options.bits > 8 : follows_source && is_deep(first.colour.format());
  Recipe recipe = Recipe::software(options, deep);
  if (is_delivery(codec) && options.uses_hardware && std::cmp_greater_equal(size_.area(), kFewestPixelsForHardware)) {
    const std::vector<Recipe> candidates = Recipe::hardware(options, deep);
    const auto found =
        std::ranges::find_if(candidates, [&](const Recipe& candidate) { return works(candidate, info); });
    if (found != candidates.end()) recipe = *found;
  }
  // Slices, which version 3 needs, cannot be made of a few pixels.
  if (codec == Codec::ffv1 && std::min(size_.width, size_.height) < 16) recipe.settings["level"] = "1";
  context_ = open(recipe, info);
  description_ = recipe.description;
  if (Size{context_->width, context_->height} != size_) {
    note(text("{} needs even sides, so {} is {}x{}, with its last column or row repeated", description_,
              options.path.string(), context_->width, context_->height));
  }
}

CodecPtr VideoEncoder::open(const Recipe& recipe, const SourceInfo& info) const {
  CodecPtr context = require_encoder(recipe.encoder);
  const int unit = context->codec_id == AV_CODEC_ID_H264 || context->codec_id == AV_CODEC_ID_HEVC ? 2 : 1;
  context->width = divide_up(size_.width, unit) * unit;
  context->height = divide_up(size_.height, unit) * unit;
  context->pix_fmt = recipe.uses_vaapi ? AV_PIX_FMT_VAAPI : recipe.format;
  context->sw_pix_fmt = recipe.format;
  if (recipe.uses_vaapi) context->hw_frames_ctx = vaapi_frames({context->width, context->height}, recipe.format);
  context->time_base = rational(info.time_base);
  context->framerate = rational(info.frame_rate);
  context->sample_aspect_ratio = rational(info.pixel_aspect);
  context->field_order = AV_FIELD_PROGRESSIVE;
  context->color_primaries = static_cast<AVColorPrimaries>(tags_.primaries);
  context->color_trc = static_cast<AVColorTransferCharacteristic>(tags_.transfer);
  context->color_range = tags_.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  const PixelLayout layout = layout_of(recipe.format);
  if (!layout.is_grey) context->colorspace = static_cast<AVColorSpace>(tags_.matrix);
  if (av_pix_fmt_desc_get(recipe.format)->log2_chroma_w > 0) context->chroma_sample_location = AVCHROMA_LOC_LEFT;
  if (layout.has_alpha) context->alpha_mode = AVALPHA_MODE_STRAIGHT;
  context->thread_count = std::min(av_cpu_count(), kMostThreads);
  // With frames stored in the order shown, a file that stops anywhere has every frame up to there.
  context->max_b_frames = 0;
  if (info.extras && !layout.is_grey) {
    const AVFrame& holder = *info.extras->side_data;
    for (int i = 0; i < holder.nb_side_data; ++i) {
      check(
          av_frame_side_data_clone(&context->decoded_side_data, &context->nb_decoded_side_data, holder.side_data[i], 0),
          "copy the colour tags");
    }
  }
  Settings settings = recipe.settings;
  settings["flags"] += "+global_header";
  take_complaint();
  check(avcodec_open2(context.get(), nullptr, Dictionary(settings).pointer()),
        text("encode {}x{} as {}", size_.width, size_.height, recipe.description));
  return context;
}

// A hardware encoder may be listed and yet be absent, busy or unable to take this size.
bool VideoEncoder::works(const Recipe& recipe, const SourceInfo& info) {
  try {
    const CodecPtr context = open(recipe, info);
    Image black(size_, PixelFormat::rgb8);
    clear(black.mutable_view());
    int packets = 0;
    const auto count = [&](const PacketPtr&) { ++packets; };
    av::encode(*context, prepare(*context, {.colour = black}).get(), count);
    av::encode(*context, nullptr, count);
    return packets == 1;
  } catch (const Error&) {
    return false;
  }
}

FramePtr VideoEncoder::prepare(const AVCodecContext& context, const Frame& picture) {
  FramePtr frame = converter_.to_frame(pad(fit_inside(picture.colour, size_), {context.width, context.height}),
                                       context.sw_pix_fmt, tags_, picture.samples.get());
  if (context.hw_frames_ctx != nullptr) {
    FramePtr uploaded = new_frame();
    check(av_hwframe_get_buffer(context.hw_frames_ctx, uploaded.get(), 0), "get a frame on the GPU");
    check(av_hwframe_transfer_data(uploaded.get(), frame.get(), 0), "copy a frame to the GPU");
    frame = std::move(uploaded);
  }
  frame->pts = 0;
  frame->quality = context.global_quality;
  frame->sample_aspect_ratio = context.sample_aspect_ratio;
  frame->color_primaries = context.color_primaries;
  frame->color_trc = context.color_trc;
  frame->colorspace = context.colorspace;
  frame->color_range = context.color_range;
  frame->alpha_mode = context.alpha_mode;
  return frame;
}

void VideoEncoder::encode(const Frame& picture, int64_t pts, int64_t duration, const PacketHandler& handle) {
  const FramePtr frame = prepare(*context_, picture);
  frame->pts = pts;
  frame->duration = duration;
  durations_.push_back(duration);
  send(frame.get(), handle);
}

void VideoEncoder::finish(const PacketHandler& handle) { send(nullptr, handle); }

void VideoEncoder::send(const AVFrame* frame, const PacketHandler& handle) {
  av::encode(*context_, frame, [&](PacketPtr packet) {
    if (durations_.empty()) fail("{} gave more frames than it was given", context_->codec->name);
    packet->time_base = context_->time_base;
    packet->duration = durations_.front();
    durations_.pop_front();
    handle(std::move(packet));
  });
}

}  // namespace stagekey::av
