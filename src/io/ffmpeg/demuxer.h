#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/ffmpeg/library.h"
#include "io/read_options.h"
#include "io/standard_input.h"

namespace stagekey::av {

// The packets of one file, or of standard input for "-".
class Demuxer {
 public:
  Demuxer(const std::filesystem::path& path, const ReadOptions& options);

  // The next packet of any stream, or null at the end. Throws at damage, and at an end that comes too soon.
  PacketPtr read();

  // The timestamp of the video's frame `index`, where that can be told without decoding. Uses up the packets.
  std::optional<int64_t> find_timestamp(int64_t index);
  // Goes back to a key frame from which the frame at `timestamp` can be decoded.
  void seek(int64_t timestamp);

  AVFormatContext& container() const { return *container_; }
  // The main picture: never cover art, a thumbnail or a data track.
  AVStream& video() const { return *video_; }
  bool is_image() const;
  // Whether its clock starts anywhere and may jump, as in a broadcast stream.
  bool has_free_clock() const { return (container_->iformat->flags & AVFMT_TS_DISCONT) != 0; }
  std::optional<int64_t> estimate_frame_count() const;
  std::string timecode() const;

 private:
  void open(const std::filesystem::path& path, const ReadOptions& options);
  void choose_video();
  void check_complete() const;

  std::unique_ptr<StandardInput> standard_input_;
  ByteStreamPtr bytes_;
  Owned<AVFormatContext, avformat_close_input> container_;
  AVStream* video_ = nullptr;
  std::string damage_;  // Reported while the streams were being probed, so it lies among the first packets.
  int64_t video_end_ = 0;
};

}  // namespace stagekey::av
