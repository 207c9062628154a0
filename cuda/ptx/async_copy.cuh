// Copies from global to shared memory that bypass the registers.
#pragma once
#include "ptx/basic.cuh"

#if __CUDA_ARCH__ >= 800
// Starts a copy of BYTES (4, 8 or 16), or writes zeros without reading if `present` is false. Only 16 can go past the L1 cache.
template <int BYTES, bool PAST_L1 = BYTES == 16> __device__ __forceinline__ void copy_async(void* to, const void* from, bool present = true) {
  const int size = present ? BYTES : 0;
  if constexpr (PAST_L1)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(size) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from), "r"(size), "n"(BYTES) : "memory");
}

// Closes this thread's current group of copies.
__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most PENDING of this thread's groups are unfinished.
template <int PENDING> __device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}
#else
// Compute capability 7.5 lacks them. There a copy passes through registers, and leaves nothing to wait for.
template <int BYTES, bool PAST_L1 = BYTES == 16> __device__ __forceinline__ void copy_async(void* to, const void* from, bool present = true) {
  struct alignas(BYTES) Words {
    unsigned at[BYTES / 4];
  };
  Words words = {};
  if (present) words = *static_cast<const Words*>(from);
  *static_cast<Words*>(to) = words;
}
__device__ __forceinline__ void commit_copies() { asm volatile("" ::: "memory"); }
template <int PENDING> __device__ __forceinline__ void await_copies() { asm volatile("" ::: "memory"); }
#endif
