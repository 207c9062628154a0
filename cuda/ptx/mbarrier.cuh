// A barrier in shared memory that any thread can wait on.
#pragma once
#include "ptx/basic.cuh"

// It opens once the given number of arrivals, and all the bytes that they announced, have come.
// What a thread wrote before it arrived is visible to those that waited.
struct MBarrier {
  unsigned long long state;

  __device__ __forceinline__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }
  __device__ __forceinline__ void arrive() {
    asm volatile("{.reg .b64 s; mbarrier.arrive.shared.b64 s, [%0];}" ::"r"(shared_address(this)) : "memory");
  }

#if __CUDA_ARCH__ >= 900
  // Arrives, without waiting, once the copies that this thread has started by ptx/async_copy.cuh have come.
  __device__ __forceinline__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
  }

  // Arrives, and keeps the barrier shut until copies have delivered this many bytes.
  __device__ __forceinline__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes) : "memory");
  }
#endif

  // From Hopper on, the hardware suspends a waiting warp, which then takes no issue slots.
  // A barrier that has opened starts again, and `parity` says whether the use waited for is an odd one.
  __device__ __forceinline__ void wait(int parity = 0) {
    for (int open = 0; !open;) {
#if __CUDA_ARCH__ >= 900
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
                   : "=r"(open) : "r"(shared_address(this)), "r"(parity) : "memory");
#else
      asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; @!p nanosleep.u32 32;}"
                   : "=r"(open) : "r"(shared_address(this)), "r"(parity) : "memory");
#endif
    }
  }
};
