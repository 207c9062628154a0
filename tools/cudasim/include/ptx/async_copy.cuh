// The twin of cuda/ptx/async_copy.cuh.
#pragma once
#include "ptx/basic.cuh"

template <int BYTES> inline void copy_async(void* to, const void* from, bool present = true) {
  static_assert(BYTES == 4 || BYTES == 8 || BYTES == 16);
  cudasim::copy_async(to, present ? from : nullptr, BYTES);
}

enum CopyRoute { THROUGH_L1, PAST_L1 };

template <CopyRoute ROUTE> inline void copy_part_async(void* to, const void* from, int bytes) {
  if (bytes == 16 || bytes == 0) return copy_async<16>(to, from, bytes > 0);
  if ((reinterpret_cast<unsigned long long>(to) | reinterpret_cast<unsigned long long>(from)) % 16 != 0) cudasim::fault("misaligned asynchronous copy");
  for (int word = 0; word < 4; word++) copy_async<4>(static_cast<int*>(to) + word, static_cast<const int*>(from) + word, 4 * word < bytes);
}

inline void commit_copies() { cudasim::commit_copies(); }

template <int PENDING> inline void await_copies() { cudasim::await_copies(PENDING); }
