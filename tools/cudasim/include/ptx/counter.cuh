// The twin of cuda/ptx/counter.cuh.
#pragma once

inline void count_up(int* counter) { ++*counter; }

inline int await_count(const int* counter, int least) {
  const volatile int* count = counter;
  cudasim::wait_until([&] { return *count >= least; });
  return *count;
}

inline unsigned count_up_by(unsigned* counter, unsigned amount) { return atomicAdd(counter, amount); }

inline void await_change(const unsigned* counter, unsigned before, unsigned bits) {
  const volatile unsigned* count = counter;
  cudasim::wait_until([&] { return ((*count ^ before) & bits) != 0; });
}
