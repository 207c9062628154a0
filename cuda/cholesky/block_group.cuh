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
  int rows_each;       // of each block but the last, which has the rest
};

class BlockGroup {
 public:
  static constexpr int SLOT = UPPER_CELLS * THREADS;  // the most values that a block hands to the others
  static constexpr int FEW_BLOCKS = 4;                // whose slots are quicker to read than another barrier is to wait for

  const int index;               // the group's, and so its matrix's
  const int rank, blocks;        // this block's number within the group, and how many there are
  const int first_row, end_row;  // this block's share

  __device__ __forceinline__ BlockGroup(GroupMemory memory, int rows)
      : index(blockIdx.x / memory.blocks),
        rank(blockIdx.x % memory.blocks),
        blocks(memory.blocks),
        first_row(rank * memory.rows_each),
        end_row(rank == blocks - 1 ? rows : first_row + memory.rows_each),
        memory(memory) {}

  // Waits for all the group's threads, whose writes can then be read.
  __device__ __forceinline__ void sync() const {
    if (blocks > 1) sync_blocks(memory.arrivals + index, rank, blocks);
    else __syncthreads();
  }

  // Adds each thread's values over the blocks, and gives every block the same bits.
  //
  // Each block posts its values in its slot. If the blocks are few, each then adds up all the slots. Otherwise
  // each adds up only a share of the values, and all read the totals. Two buffers of slots take turns, so no
  // barrier is needed after the reading.
  template <int COUNT> __device__ __forceinline__ void sum(double (&x)[COUNT]) {
    if (blocks == 1) return;
    double* slots = memory.exchange + (2ll * index + turn) * blocks * SLOT;
    turn ^= 1;
    double* const posted = slots + rank * SLOT + fresh_thread_index();
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      __stcg(posted + i * THREADS, x[i]);
      x[i] = 0;
    }
    sync();
    const bool few = blocks <= FEW_BLOCKS;
    if (!few) {
      add_share(slots, COUNT * THREADS);
      sync();
    }
    const int terms = few ? blocks : 1;
    const double* term = slots + fresh_thread_index();
#pragma unroll 1
    for (int other = 0; other < terms; other += 2, term += 2 * SLOT)
#pragma unroll
      for (int i = 0; i < COUNT; i++) x[i] += __ldcg(term + i * THREADS) + (other + 1 < terms ? __ldcg(term + SLOT + i * THREADS) : 0);
  }

 private:
  // Adds up this block's share of the values over all the slots, into the first slot. Two lanes share each value.
  __device__ __forceinline__ void add_share(double* slots, int values) const {
    constexpr int SHARERS = 2, ADJACENT = WARP / SHARERS;  // the values that a warp takes at a time
    constexpr int IN_FLIGHT = 16;                          // a lane's loads
    const unsigned thread = fresh_thread_index();
    const int warp = thread / WARP, lane = thread % WARP;
#pragma unroll 1
    for (int first = (warp * blocks + rank) * ADJACENT; first < values; first += WARPS * blocks * ADJACENT) {
      double* value = slots + first + lane / SHARERS;
      double total = 0;
#pragma unroll 1
      for (int other = lane % SHARERS; other < blocks; other += SHARERS * IN_FLIGHT) {
        const double* term = value + other * SLOT;
        double terms[IN_FLIGHT];
#pragma unroll
        for (int e = 0; e < IN_FLIGHT; e++) terms[e] = e * SHARERS < blocks - other ? __ldcg(term + e * SHARERS * SLOT) : 0;
#pragma unroll
        for (int e = 0; e < IN_FLIGHT; e++) total += terms[e];
      }
      total = warp_sum<SHARERS>(total);
      if (lane % SHARERS == 0) __stcg(value, total);
    }
  }

  const GroupMemory memory;
  int turn = 0;
};
