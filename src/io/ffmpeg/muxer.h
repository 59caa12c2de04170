#pragma once

#include <filesystem>
#include <vector>

#include "io/ffmpeg/library.h"
#include "io/output_file.h"

namespace stagekey::av {

enum class Container { mov, mp4, matroska, webm };

// Writes a container that can be played at any moment: about twice a second the file is made whole. After a failed
// write it is cut back to the last such point. Stream 0 is the video.
class Muxer {
 public:
  Muxer(const std::filesystem::path& path, Container kind);

  Container kind() const { return kind_; }
  const AVOutputFormat& format() const { return *container_->oformat; }
  AVStream& add_stream();

  void start(const std::string& timecode);
  // The packet's own time_base says what its times count. Each stream's packets come in the order they are shown.
  void write(PacketPtr packet);
  void finish();

  const std::filesystem::path& path() const { return file_.path(); }
  // How many video frames are safely in the file.
  int64_t frames() const { return safe_.frames; }

 private:
  struct Point {
    int64_t bytes = 0;
    int64_t frames = 0;
    double seconds = 0;
  };

  void send(PacketPtr packet);
  void make_whole();
  void check_write(int result);

  OutputFile file_;
  Container kind_;
  ByteStreamPtr bytes_;
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> container_;
  std::vector<PacketPtr> held_;  // Each stream's latest packet, until the next one tells how long it lasts.
  Point sent_;
  Point safe_;
  int64_t unsafe_bytes_ = 0;
  bool is_open_ = false;
};

}  // namespace stagekey::av
