// The twin of cuda/ptx/mbarrier.cuh.
#pragma once
#include "cudasim/mbarrier.h"
#include "ptx/basic.cuh"

struct MBarrier {
  cudasim::MBarrier state;

  void init(int arrivals) { state.init(arrivals); }
  void arrive() { state.arrive(); }
  void arrive_after_copies() { cudasim::commit_copies(), cudasim::await_copies(0), state.arrive(); }
  void arrive_expecting(int bytes) { state.expect_bytes(bytes), state.arrive(); }
  void wait(int parity = 0) { state.wait(parity); }
};
