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
