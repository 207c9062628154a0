// A group of blocks that share the rows of one panel, and add up their sums.
//
// The blocks wait for one another, so they must be resident together: a group of several is part of a cooperative
// launch. A cluster has a faster barrier, but must wait for room on neighbouring multiprocessors, and measures slower.
//
// -D parameters (see cholesky_panel.cu): WIDTH.
#pragma once
#include "cholesky/square.cuh"
#include "lib/block_barrier.cuh"

struct GroupMemory {
  double* exchange;    // [group][2][block][UPPER_CELLS][thread]
  unsigned* arrivals;  // [group]; the low 31 bits are zero between barriers
  int blocks;          // of each group
  int rows_each;       // of each block
  int radix;           // how many blocks' values one round of a sum joins
};

class BlockGroup {
 public:
  static constexpr int SLOT = UPPER_CELLS * THREADS;  // the most values that a block hands to the others

  const int index;               // the group's, and so its matrix's
  const int rank, blocks;        // this block's number within the group, and how many there are
  const int first_row, end_row;  // this block's share

  __device__ __forceinline__ BlockGroup(GroupMemory memory, int rows)
      : index(blockIdx.x / memory.blocks),
        rank(blockIdx.x % memory.blocks),
        blocks(memory.blocks),
        first_row(rank * memory.rows_each),
        end_row(first_row + min(memory.rows_each, rows - first_row)),
        memory(memory) {}

  // Waits for all the group's threads, whose writes can then be read.
  __device__ __forceinline__ void sync() const {
    if (blocks > 1) sync_blocks(memory.arrivals + index, rank, blocks);
    else __syncthreads();
  }

  // Adds each thread's values over the blocks, and gives every block the same bits.
  //
  // The sum is a tree. Before a round, each run of `stride` blocks agrees on its own total; the first of the run posts
  // it, and every block adds the `radix` runs around it. Two buffers take turns, so one barrier a round is enough.
  template <int COUNT> __device__ __forceinline__ void sum(double (&x)[COUNT]) {
    for (int stride = 1; stride < blocks; stride *= memory.radix) {
      double* slots = memory.exchange + (2ll * index + turn) * blocks * SLOT + threadIdx.x;
#pragma unroll
      for (int i = 0; i < COUNT; i++) {
        if (rank % stride == 0) __stcg(slots + rank * SLOT + i * THREADS, x[i]);
        x[i] = 0;
      }
      sync_blocks(memory.arrivals + index, rank, blocks);
      const int first = rank - rank % (stride * memory.radix);
      const int end = min(first + stride * memory.radix, blocks);
#pragma unroll 4
      for (int other = first; other < end; other += stride)
#pragma unroll
        for (int i = 0; i < COUNT; i++) x[i] += __ldcg(slots + other * SLOT + i * THREADS);
      turn ^= 1;
    }
  }

 private:
  const GroupMemory memory;
  int turn = 0;
};
