#pragma once

#include "frame/colour.h"
#include "frame/image.h"

namespace stagekey {

// A picture as codecs hold it. Each plane is grey8, or grey16 with the value in its low `bits`.
template <class Byte>
struct BasicPlanes {
  BasicImageView<Byte> luma;
  BasicImageView<Byte> cb;  // The luma's size or half of it, rounded up, on each axis. Absent from a grey picture.
  BasicImageView<Byte> cr;
  BasicImageView<Byte> alpha;  // Optional, and always full range.
  int bits = 8;
  Matrix matrix = Matrix::bt709;
  bool full_range = false;
};

// Where a halved chroma sample sits, from 0 (on the first of its two luma samples) to 1 (on the second).
struct ChromaSiting {
  float x = 0;
  float y = 0.5F;
};

// With bilinear chroma. `picture` is rgb8, rgb16, rgba8 or rgba16, of the luma's size.
void ycbcr_to_rgb(const BasicPlanes<const uint8_t>& planes, ChromaSiting siting, MutableImageView picture);

// The reverse, with the default siting.
void rgb_to_ycbcr(ImageView picture, const BasicPlanes<uint8_t>& planes);

// The samples that a picture was decoded from. RGB cannot hold all of them: cameras record above white, for one.
struct StoredSamples {
  Image picture;
  Image luma;
  Image cb;
  Image cr;
  int bits = 8;
  Matrix matrix = Matrix::bt709;
  bool full_range = false;
  ChromaSiting siting;
};

// `planes` were made from `picture`. Wherever that still has the colour it was decoded with, they get the stored
// samples instead. It does nothing unless they are deep 4:4:4 planes with the stored size and matrix.
void restore_samples(const StoredSamples& stored, ImageView picture, const BasicPlanes<uint8_t>& planes);

}  // namespace stagekey
