#include "base/machine.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/error.h"

namespace stagekey {

std::shared_ptr<void> allocate_pages(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t mapped = bytes + kHugePage;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail("there is not enough memory: {} MB more were needed", mapped >> 20);
  void* aligned = mapping;
  size_t space = mapped;
  std::align(kHugePage, bytes, aligned, space);
  madvise(aligned, bytes, MADV_HUGEPAGE);
  return {aligned, [mapping, mapped](void*) { munmap(mapping, mapped); }};
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

bool enable_amx() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM
  constexpr int kTileData = 18;               // XFEATURE_XTILEDATA. Every CPU that has it has bf16 tiles.
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

}  // namespace stagekey
