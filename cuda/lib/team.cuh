// Teams: the threads that share the rows of a few columns, and sum over them together.
#pragma once
#include "lib/matrix.cuh"
#include "lib/warp.cuh"

// Sums N values over the warp at once, and returns to lane l the sum of x[l % N]. At each level
// a lane hands half of its values to its partner: 8 sums take 9 shuffles rather than 40.
template <int N> __device__ __forceinline__ real scattered_sums(real (&x)[N]) {
  static_assert(N <= WARP && (N & (N - 1)) == 0);
#pragma unroll
  for (int half = N / 2; half > 0; half /= 2) {
    const bool upper = threadIdx.x & half;
#pragma unroll
    for (int c = 0; c < N / 2; c++)
      if (c < half) x[c] = (upper ? x[c + half] : x[c]) + __shfl_xor_sync(ALL_LANES, upper ? x[c] : x[c + half], half);
  }
#pragma unroll
  for (int distance = N; distance < WARP; distance *= 2) x[0] += __shfl_xor_sync(ALL_LANES, x[0], distance);
  return x[0];
}

// Gives every lane, as x[c], the value that lane c holds.
template <int N> __device__ __forceinline__ void gather_lanes(real (&x)[N], real mine) {
#pragma unroll
  for (int c = 0; c < N; c++) x[c] = __shfl_sync(ALL_LANES, mine, c);
}

// A warp. Everything goes by shuffles.
template <int N> struct WarpTeam {
  static __device__ __forceinline__ int size() { return WARP; }
  static __device__ __forceinline__ int rank() { return threadIdx.x % WARP; }
  static __device__ __forceinline__ void sync() { __syncwarp(); }

  // Replaces each x[c] by its sum over the team.
  __device__ __forceinline__ void sum(real (&x)[N]) { gather_lanes(x, scattered_sums(x)); }

  // The same, and replaces `row` by that of the thread `owner`.
  __device__ __forceinline__ void sum_and_share(real (&x)[N], real (&row)[N], int owner) {
    sum(x);
#pragma unroll
    for (int c = 0; c < N; c++) row[c] = __shfl_sync(ALL_LANES, row[c], owner);
  }
};

// A block. Its warps meet in shared memory, at one barrier a sum: successive sums use two boards
// in turn, so that a fast warp never overwrites what a slow one has yet to read.
template <int N> struct BlockTeam {
  struct Board {
    real sums[WARP * N], row[N];
  };
  Board* boards;
  int turn = 0;

  static __device__ __forceinline__ int size() { return blockDim.x; }
  static __device__ __forceinline__ int rank() { return threadIdx.x; }
  static __device__ __forceinline__ void sync() { __syncthreads(); }

  __device__ __forceinline__ void sum(real (&x)[N]) {
    const int lane = rank() % WARP;
    real* sums = boards[turn].sums;
    const real mine = scattered_sums(x);
    if (lane < N) sums[rank() / WARP * N + lane] = mine;
    sync();
    real total = 0;
#pragma unroll
    for (int i = 0; i < N; i++)
      if (i * WARP + lane < size() / WARP * N) total += sums[i * WARP + lane];
#pragma unroll
    for (int distance = N; distance < WARP; distance *= 2) total += __shfl_xor_sync(ALL_LANES, total, distance);
    gather_lanes(x, total);
    turn ^= 1;
  }

  __device__ __forceinline__ void sum_and_share(real (&x)[N], real (&row)[N], int owner) {
    real* posted = boards[turn].row;
#pragma unroll
    for (int c = 0; c < N; c++)
      if (rank() == owner) posted[c] = row[c];
    sum(x);
#pragma unroll
    for (int c = 0; c < N; c++) row[c] = posted[c];
  }
};
