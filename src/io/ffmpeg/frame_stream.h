#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "io/ffmpeg/carried.h"
#include "io/ffmpeg/decoder.h"
#include "io/ffmpeg/demuxer.h"
#include "io/ffmpeg/filter.h"

namespace stagekey::av {

// A file's progressive frames, each later than the one before, and the sound that goes with them.
class FrameStream {
 public:
  FrameStream(const std::filesystem::path& path, const ReadOptions& options, bool wants_alpha);

  // The frame that take() gives next, or null if there is none. Its pts and duration are in the video's time base.
  const AVFrame* peek();
  FramePtr take();
  // Why the frames ended early, or empty.
  const std::string& damage() const { return damage_; }

  // Moves to the frame with this timestamp.
  void seek(int64_t timestamp);

  // The sound read so far that starts before `seconds`.
  Sound take_sound(double seconds);
  // Reads on until the sound before `seconds` has all arrived. No frames follow.
  void read_sound_until(double seconds);

  const Demuxer& demuxer() const { return demuxer_; }
  AVRational frame_rate() const { return frame_rate_; }
  std::vector<SoundTrack> sound_tracks() const;

 private:
  void advance();
  void accept(std::vector<FramePtr>& frames);
  void deinterlace(FramePtr frame);
  void keep_sound(PacketPtr packet);
  void check_for_loss(const AVPacket& packet);
  void follow_clock(AVPacket& packet);

  Demuxer demuxer_;
  Decoder decoder_;
  std::optional<Filter> deinterlacer_;
  AVRational frame_rate_;
  int64_t usual_duration_;
  std::vector<const AVStream*> sound_streams_;

  std::deque<FramePtr> ready_;
  std::vector<std::deque<PacketPtr>> sound_;  // For each track.
  std::optional<int64_t> last_pts_;
  int64_t last_duration_ = 0;
  int64_t wanted_from_ = INT64_MIN;
  int64_t clock_shift_ = 0;               // Microseconds added to a free clock.
  std::map<int, int64_t> expected_time_;  // Of each stream's next packet on that clock, in microseconds.
  int64_t next_dts_ = AV_NOPTS_VALUE;
  int suspect_packets_ = 0;
  bool has_key_frame_ = false;
  bool has_ended_ = false;
  std::string damage_;
};

}  // namespace stagekey::av
