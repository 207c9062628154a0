// Numbers that pass between the blocks of a cooperative launch through global memory, without a barrier.
#pragma once

// A number and a stamp, in one word that is written and read whole. A reader that finds the stamp that it expects
// has the number too, so neither side needs a fence.
struct Letter {
  unsigned long long word;

  __device__ __forceinline__ float number() const { return __uint_as_float(static_cast<unsigned>(word)); }
  __device__ __forceinline__ unsigned stamp() const { return word >> 32; }

  __device__ __forceinline__ void post(float number, unsigned stamp) {
    const unsigned long long both = static_cast<unsigned long long>(stamp) << 32 | __float_as_uint(number);
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(this), "l"(both) : "memory");
  }

  // What is there now, which may be an older letter.
  __device__ __forceinline__ Letter peek() const {
    Letter copy;
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(copy.word) : "l"(this) : "memory");
    return copy;
  }
};
