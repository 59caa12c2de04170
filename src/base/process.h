#pragma once

#include <cstdint>
#include <cstdio>

namespace stagekey {

// From now on the first Ctrl-C or request to terminate only sets was_interrupted(), and a closed pipe or a file-size
// limit is an error from the write. For programs; a library leaves signals alone.
void catch_interrupts();
bool was_interrupted();

bool is_terminal(std::FILE* stream);

// The most memory that the process has had resident.
int64_t peak_memory_bytes();

}  // namespace stagekey
