#pragma once

#include <vector>

#include "io/ffmpeg/library.h"

// What goes from an input file to the output files without the rest of the program looking at it.
namespace stagekey {

struct SoundTrack {
  av::ParametersPtr parameters;
  AVRational time_base{};
  av::Settings labels;  // Language and title.
  int disposition = 0;
};

struct FileExtras {
  std::vector<SoundTrack> tracks;
  av::FramePtr side_data = av::new_frame();  // Holds the colour profile and the HDR levels, and no picture.
  std::vector<int64_t> numbers;              // In the file names of an image sequence, if they rise.
};

struct Sound {
  // Each one's stream_index is its place in FileExtras::tracks. They are on the frames' clock.
  std::vector<av::PacketPtr> packets;
};

}  // namespace stagekey
