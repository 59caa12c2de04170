#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.h"
#include "base/process.h"
#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/resize.h"
#include "io/sinks.h"

namespace stagekey {
namespace {

// Frames with no header, on standard output. The reader must know their layout, so it never follows the source's.
class RawSink : public Sink {
 public:
  explicit RawSink(const OutputOptions& options)
      : content_(options.content),
        format_(integer_format(content_ == Content::key ? 1 : 4, options.bits.value_or(8) > 8)),
        report_{.location = "-", .format = "raw", .alpha = alpha_convention(options)} {
    if (is_terminal(stdout)) fail<UsageError>("standard output is a terminal; pipe the raw frames into a program");
  }

  void write(const Frame& frame) override {
    if (report_.frames == 0) describe(frame.colour.size());
    Image image = fit_inside(convert(with_integer_colour(frame).colour, format_), size_);
    if (content_ == Content::picture) image = make_opaque(image.view());
    // One write for the whole frame: standard output's own buffer is smaller than a row.
    const ptrdiff_t row_bytes = ptrdiff_t{size_.width} * bytes_per_pixel(format_);
    packed_.resize(row_bytes * size_.height);
    copy_pixels(image.view(), {packed_.data(), size_, row_bytes, format_});
    if (std::fwrite(packed_.data(), packed_.size(), 1, stdout) != 1 || std::fflush(stdout) != 0) {
      fail("cannot write to standard output: {}", std::generic_category().message(errno));
    }
    ++report_.frames;
  }

  void close() override {}
  void publish() override {}
  SinkReport report() const override { return report_; }

 private:
  void describe(Size size) {
    size_ = size;
    const char* colour = is_deep(format_) ? "rgba64le" : "rgba";
    const char* grey = is_deep(format_) ? "gray16le" : "gray";
    report_.format = text("raw {} {}x{}", content_ == Content::key ? grey : colour, size.width, size.height);
  }

  Content content_;
  PixelFormat format_;
  SinkReport report_;
  Size size_;
  std::vector<uint8_t> packed_;
};

}  // namespace

std::unique_ptr<Sink> open_raw_sink(const OutputOptions& options) { return std::make_unique<RawSink>(options); }

}  // namespace stagekey
