#include "frame/image.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "base/error.h"

namespace stagekey {
namespace {

constexpr int kRowAlignment = 64;

struct Layout {
  int channels;
  int channel_bytes;
};

// In PixelFormat's order.
constexpr std::array<Layout, 7> kLayouts{{{1, 1}, {1, 2}, {3, 1}, {3, 2}, {4, 1}, {4, 2}, {4, 4}}};

// Keeps the last few large blocks that were let go. A video asks for the same sizes on every frame, and fresh pages
// from the system cost more than most of what is then done to them.
class BlockPool {
 public:
  static std::shared_ptr<void> allocate(size_t bytes) {
    static const auto shared_pool = std::make_shared<BlockPool>();
    return {shared_pool->take(bytes).release(),
            [pool = shared_pool, bytes](void* memory) { pool->keep({Memory(memory), bytes}); }};
  }

  BlockPool() { spare_.reserve(kSpareBlocks); }

 private:
  static constexpr std::align_val_t kAlignment{kRowAlignment};
  static constexpr size_t kSpareBlocks = 12;
  static constexpr size_t kLargestKept = 3;  // All the spares together are no more than this many of the largest.
  static constexpr size_t kSmallest = size_t{128} << 10;
  static constexpr size_t kLargest = size_t{144} << 20;

  struct Free {
    void operator()(void* memory) const { ::operator delete(memory, kAlignment); }
  };
  using Memory = std::unique_ptr<void, Free>;
  struct Block {
    Memory memory;
    size_t bytes;
  };

  Memory take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(spare_, bytes, &Block::bytes);
    if (found == spare_.end()) return Memory(::operator new(bytes, kAlignment));
    Memory memory = std::move(found->memory);
    spare_.erase(found);
    return memory;
  }

  void keep(Block block) {
    if (block.bytes < kSmallest || block.bytes > kLargest) return;
    const std::scoped_lock lock(mutex_);
    if (spare_.size() == kSpareBlocks) spare_.pop_back();
    spare_.insert(spare_.begin(), std::move(block));
    const size_t budget = kLargestKept * std::ranges::max_element(spare_, {}, &Block::bytes)->bytes;
    size_t total = 0;
    for (const Block& spare : spare_) total += spare.bytes;
    for (; total > budget; spare_.pop_back()) total -= spare_.back().bytes;
  }

  std::mutex mutex_;
  std::vector<Block> spare_;  // Newest first.
};

}  // namespace

int channel_count(PixelFormat format) { return kLayouts.at(static_cast<size_t>(format)).channels; }
int bytes_per_channel(PixelFormat format) { return kLayouts.at(static_cast<size_t>(format)).channel_bytes; }
int bytes_per_pixel(PixelFormat format) { return channel_count(format) * bytes_per_channel(format); }

PixelFormat integer_format(int channels, bool deep) {
  if (channels == 1) return deep ? PixelFormat::grey16 : PixelFormat::grey8;
  if (channels == 3) return deep ? PixelFormat::rgb16 : PixelFormat::rgb8;
  return deep ? PixelFormat::rgba16 : PixelFormat::rgba8;
}

void check_image_size(Size size) {
  if (size.width < 1 || size.height < 1 || size.width > kMaxImageSide || size.height > kMaxImageSide) {
    fail("the picture is {}x{}, but each side must be from 1 to {} pixels", size.width, size.height, kMaxImageSide);
  }
}

Image::Image(Size size, PixelFormat format) {
  check_image_size(size);
  const ptrdiff_t stride = ptrdiff_t{divide_up(size.width * bytes_per_pixel(format), kRowAlignment)} * kRowAlignment;
  // Codec and scaling libraries read and write a little past the last row.
  owner_ = BlockPool::allocate(static_cast<size_t>(stride * size.height + kRowAlignment));
  pixels_ = {static_cast<uint8_t*>(owner_.get()), size, stride, format};
}

Image::Image(MutableImageView pixels, std::shared_ptr<void> owner) : pixels_(pixels), owner_(std::move(owner)) {}

}  // namespace stagekey
