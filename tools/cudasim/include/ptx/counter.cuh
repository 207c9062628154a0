// The twin of cuda/ptx/counter.cuh.
#pragma once

inline void count_up(int* counter) { ++*counter; }

inline int await_count(const int* counter, int least) {
  const volatile int* count = counter;
  cudasim::wait_until([&] { return *count >= least; });
  return *count;
}
