// A barrier among blocks of a cooperative launch.
#pragma once

// `arrivals` is a counter in global memory whose low 31 bits are zero between barriers. The blocks' arrivals
// add up to 2³¹, so the last one flips its top bit and leaves it ready again.
__device__ __forceinline__ void sync_blocks(unsigned* arrivals, int rank, int blocks) {
  constexpr unsigned TOP_BIT = 0x80000000u;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    const unsigned before = atomicAdd(arrivals, rank == 0 ? TOP_BIT - (blocks - 1) : 1u);
    while ((before ^ *static_cast<volatile unsigned*>(arrivals)) < TOP_BIT) __nanosleep(0);
    __threadfence();
  }
  __syncthreads();
}
