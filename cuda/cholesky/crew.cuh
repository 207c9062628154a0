// The blocks that share the rows of one panel.
//
// A crew of several blocks must be resident together: it is part of a cooperative launch. A cluster
// has a faster barrier, but must wait for room on neighbouring multiprocessors, and measures slower.
#pragma once
#include "cholesky/square.cuh"

constexpr int SUM_RADIX = 8;  // how many blocks' values one round of a sum joins

struct CrewMemory {
  double* exchange;    // [crew][2][block][UPPER_CELLS][thread]
  unsigned* arrivals;  // [crew]; the low 31 bits are zero between barriers
  int blocks, rows_each;
};

class Crew {
 public:
  const int index, rank, blocks;
  const int first_row, end_row;  // this block's share

  __device__ __forceinline__ Crew(CrewMemory memory, int rows)
      : index(blockIdx.x / memory.blocks), rank(blockIdx.x % memory.blocks), blocks(memory.blocks),
        first_row(rank * memory.rows_each), end_row(first_row + min(memory.rows_each, rows - first_row)), memory(memory) {}

  // Adds each thread's values over the blocks, and gives every block the same bits. Two buffers take
  // turns, so one barrier a round is enough.
  template <int COUNT> __device__ __forceinline__ void sum(double (&x)[COUNT]) {
    for (int stride = 1; stride < blocks; stride *= SUM_RADIX, turn ^= 1) {
      double* slots = memory.exchange + (2ll * index + turn) * blocks * SLOT + threadIdx.x;
#pragma unroll
      for (int i = 0; i < COUNT; i++) {
        if (rank % stride == 0) __stcg(slots + rank * SLOT + i * THREADS, x[i]);
        x[i] = 0;
      }
      barrier();
      const int first = rank - rank % (stride * SUM_RADIX), end = min(first + stride * SUM_RADIX, blocks);
#pragma unroll 4
      for (int other = first; other < end; other += stride)
#pragma unroll
        for (int i = 0; i < COUNT; i++) x[i] += __ldcg(slots + other * SLOT + i * THREADS);
    }
  }

 private:
  static constexpr int SLOT = UPPER_CELLS * THREADS;
  const CrewMemory memory;
  int turn = 0;

  // The arrivals add up to 2³¹, so the last one flips the counter's top bit and leaves it ready again.
  __device__ __forceinline__ void barrier() const {
    __syncthreads();
    if (threadIdx.x == 0) {
      unsigned* arrivals = memory.arrivals + index;
      __threadfence();
      const unsigned before = atomicAdd(arrivals, rank == 0 ? 0x80000000u - (blocks - 1) : 1u);
      while ((before ^ *static_cast<volatile unsigned*>(arrivals)) < 0x80000000u) __nanosleep(0);
      __threadfence();
    }
    __syncthreads();
  }
};
