// The mbarrier object of PTX, in the eight bytes of shared memory that the real one takes.
#pragma once
#include "cudasim/machine.h"

namespace cudasim {

struct alignas(8) MBarrier {
  long long expected : 20, pending : 20, bytes : 22;
  unsigned long long phase : 1, uninitialised : 1;  // fresh shared memory is all ones

  static MBarrier& at(void* p) { return *static_cast<MBarrier*>(p); }

  void init(int arrivals) { *this = {arrivals, arrivals, 0, 0, 0}; }
  void expect_bytes(int count) { change(0, count); }
  void complete_bytes(int count) { change(0, -count); }
  void arrive(int count = 1) { change(count, 0); }

  // Whether the phase of this parity is over.
  bool test(unsigned parity) const {
    check();
    return phase != (parity & 1);
  }
  void wait(unsigned parity) const {
    wait_until([&] { return test(parity); });
  }

 private:
  void check() const {
    if (uninitialised) fault("mbarrier used before its init");
  }
  void change(int arrivals, int more_bytes) {
    check();
    if (arrivals > pending) fault("more arrivals than the mbarrier expects");
    pending -= arrivals;
    bytes += more_bytes;
    if (pending == 0 && bytes == 0) {
      pending = expected;
      phase ^= 1;
    }
  }
};
static_assert(sizeof(MBarrier) == 8);

}  // namespace cudasim
