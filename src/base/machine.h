#pragma once

#include <cstddef>
#include <memory>

namespace stagekey {

// Zeroed, page-aligned memory, on huge pages where the system grants them: they spare the TLB in streaming loops.
// Throws if there is not enough.
std::shared_ptr<void> allocate_pages(size_t bytes);

// The cores that this process may run on.
int usable_cores();

// Whether the CPU has AMX's bf16 tiles and the system lets this process use them.
bool enable_amx();

}  // namespace stagekey
