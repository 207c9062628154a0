// The twin of cuda/ptx/async_copy.cuh.
#pragma once
#include "ptx/basic.cuh"

template <int BYTES, bool PAST_L1 = BYTES == 16> inline void copy_async(void* to, const void* from, bool present = true) {
  static_assert(BYTES == 4 || BYTES == 8 || BYTES == 16);
  cudasim::copy_async(to, present ? from : nullptr, BYTES);
}

inline void commit_copies() { cudasim::commit_copies(); }

template <int PENDING> inline void await_copies() { cudasim::await_copies(PENDING); }
