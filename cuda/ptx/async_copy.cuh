// Copies from global to shared memory that bypass the registers.
#pragma once
#include "ptx/basic.cuh"

// The L1 cache spares copies into padded rows from fetching a sector twice, but has room for only a few at a time.
enum CopyRoute { THROUGH_L1, PAST_L1 };

#if __CUDA_ARCH__ >= 800
// Starts a copy of BYTES (4, 8 or 16), or writes zeros without reading if `present` is false.
template <int BYTES> __device__ __forceinline__ void copy_async(void* to, const void* from, bool present = true) {
  const int size = present ? BYTES : 0;
  if constexpr (BYTES == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(size) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from), "r"(size), "n"(BYTES) : "memory");
}

// The same for 16 bytes, of which only the first `bytes` are read. That is a multiple of 4.
template <CopyRoute ROUTE> __device__ __forceinline__ void copy_part_async(void* to, const void* from, int bytes) {
  if constexpr (ROUTE == THROUGH_L1)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes) : "memory");
  else
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes) : "memory");
}

// Closes this thread's current group of copies.
__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most PENDING of this thread's groups are unfinished.
template <int PENDING> __device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}
#else
// Compute capability 7.5 lacks them. There a copy passes through registers, and leaves nothing to wait for.
template <int BYTES> __device__ __forceinline__ void copy_async(void* to, const void* from, bool present = true) {
  struct alignas(BYTES) Words {
    unsigned at[BYTES / 4];
  };
  Words words = {};
  if (present) words = *static_cast<const Words*>(from);
  *static_cast<Words*>(to) = words;
}
template <CopyRoute ROUTE> __device__ __forceinline__ void copy_part_async(void* to, const void* from, int bytes) {
#pragma unroll
  for (int word = 0; word < 4; word++) copy_async<4>(static_cast<int*>(to) + word, static_cast<const int*>(from) + word, 4 * word < bytes);
}
__device__ __forceinline__ void commit_copies() { asm volatile("" ::: "memory"); }
template <int PENDING> __device__ __forceinline__ void await_copies() { asm volatile("" ::: "memory"); }
#endif
