// A barrier among blocks of a cooperative launch.
#pragma once
#include "ptx/counter.cuh"

// `arrivals` is a counter in global memory whose low 31 bits are zero between barriers. The blocks' arrivals
// add up to 2³¹, so the last one flips its top bit and leaves it ready again.
__device__ __forceinline__ void sync_blocks(unsigned* arrivals, int rank, int blocks) {
  constexpr unsigned TOP_BIT = 0x80000000u;
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned before = count_up_by(arrivals, rank == 0 ? TOP_BIT - (blocks - 1) : 1u);
    await_change(arrivals, before, TOP_BIT);
  }
  __syncthreads();
}
