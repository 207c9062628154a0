// Counters in global memory, by which the blocks of a cooperative launch wait for one another.
#pragma once

// Adds one, with release order: whoever sees the new count also sees what this thread wrote,
// and what the other threads of its block wrote before their last barrier with it.
__device__ __forceinline__ void count_up(int* counter) {
  asm volatile("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(counter) : "memory");
}

// Waits, with acquire order, until the count is at least `least`, and returns it.
__device__ __forceinline__ int await_count(const int* counter, int least) {
  int count;
  do asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  while (count < least);
  return count;
}

// Adds any amount, with release order, and returns the count from before.
__device__ __forceinline__ unsigned count_up_by(unsigned* counter, unsigned amount) {
  unsigned before;
  asm volatile("atom.release.gpu.global.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(amount) : "memory");
  return before;
}

// Waits, with acquire order, until the count differs from `before` in one of some bits.
__device__ __forceinline__ void await_change(const unsigned* counter, unsigned before, unsigned bits) {
  unsigned count;
  do asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  while (((count ^ before) & bits) == 0);
}
