// The blocks that work on one system together: one if systems are many, and up to the whole device if
// they are few. Several must be resident at once, so they are then part of a cooperative launch.
//
// Every function that takes a Group is called by all of its threads. It starts and ends with sync(), so
// its caller may read the results, and may have been reading what it overwrites. Where the group needs
// one number, such as a norm, every block computes it from the same data, and gets the same bits.
#pragma once
#include "lib/block_barrier.cuh"
#include "solve/block.cuh"

struct Group {
  unsigned* arrivals;  // the low 31 bits are zero between barriers
  int rank, blocks;

  // Warps are numbered across the blocks first, so that a little work still reaches every multiprocessor.
  __device__ __forceinline__ int warp() const { return threadIdx.x / WARP * blocks + rank; }
  __device__ __forceinline__ int warps() const { return blockDim.x / WARP * blocks; }
  __device__ __forceinline__ int thread() const { return warp() * WARP + threadIdx.x % WARP; }
  __device__ __forceinline__ int threads() const { return blockDim.x * blocks; }

  __device__ __forceinline__ void sync() const {
    if (blocks > 1) sync_blocks(arrivals, rank, blocks);
    else __syncthreads();
  }
};

// Hands out a group's workspace, in words of 8 bytes.
struct Arena {
  double* next;

  template <class T> __device__ __forceinline__ T* take(long long count) {
    next += count;
    return reinterpret_cast<T*>(next - count);
  }
};

// How a launch is divided into groups, each of which takes one system after another.
struct Groups {
  double* workspaces;  // `words` for each group; null if that fits in shared memory
  unsigned* arrivals;
  long long words;
  int blocks;     // of one group
  int uses_gram;  // pivots by solve/pivoted_gram.cuh

  __device__ __forceinline__ int index() const { return blockIdx.x / blocks; }
  __device__ __forceinline__ int count() const { return gridDim.x / blocks; }
  __device__ __forceinline__ Group mine() const { return {arrivals + index(), int(blockIdx.x % blocks), blocks}; }
  __device__ __forceinline__ Arena arena() const { return {workspaces ? workspaces + index() * words : shared_memory<double>() + MOST_WARPS}; }
};
