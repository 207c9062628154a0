// The finish phase of a sweep: the projection Y = V'ᵀ·C becomes the next sweep's weights, W = T'ᵀ·Y.
//
// -D parameters (see sweep.cu): APPLY_MODE, PROJECT_MODE, MEASURES, TILES.
#pragma once
#include "sweep/share.cuh"

// Counts the block among the finished splits of its band, and tells all its threads whether it is the last.
// The last block sees what the others wrote before they arrived, and leaves the counter ready for the next launch.
__device__ __forceinline__ bool arrives_last(int* arrivals, int splits) {
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicAdd(arrivals, 1) == splits - 1;
    if (last) {
      *arrivals = 0;
      __threadfence();
    }
  }
  return __syncthreads_or(last);
}

// Adds up the projections of a band's splits. Only the last block to arrive gets the total, and true.
// It adds them in the order of the splits, so the bits do not depend on which block that is.
__device__ __forceinline__ bool join_splits(Projection& y, const Sweep& s, const Share& share) {
  constexpr int WORDS = TILES * WIDTH_BLOCKS;  // of four floats, in a thread's part of Y
  const long long band = share.matrix * s.bands + share.band;
  float4* sums = s.partial + band * s.splits * (WORDS * THREADS) + threadIdx.x;
#pragma unroll
  for (int word = 0; word < WORDS; word++) {
    const float* x = y.at[word / WIDTH_BLOCKS][word % WIDTH_BLOCKS];
    __stcg(sums + (share.split * WORDS + word) * THREADS, make_float4(x[0], x[1], x[2], x[3]));
  }
  if (!arrives_last(s.arrivals + band, s.splits)) return false;

  y = {};
#pragma unroll(4 / TILES)
  for (int split = 0; split < s.splits; split++)
#pragma unroll
    for (int word = 0; word < WORDS; word++) {
      const float4 sum = __ldcg(sums + (split * WORDS + word) * THREADS);
      float* x = y.at[word / WIDTH_BLOCKS][word % WIDTH_BLOCKS];
      x[0] += sum.x;
      x[1] += sum.y;
      x[2] += sum.z;
      x[3] += sum.w;
    }
  return true;
}

// Leaves the measured peaks for later kernels, and reports a NaN or an infinity.
__device__ __forceinline__ void store_peaks(const int (&peaks)[LANE_COLUMNS], const Sweep& s, const Share& share) {
#pragma unroll
  for (int k = 0; k < LANE_COLUMNS; k++) {
    const int column = share.column + strip_column(k);
    if (column < s.end_column && threadIdx.x % 4 == 0) s.scales.peak(share.matrix, column) = peaks[k];
    if (!is_finite_key(peaks[k])) atomicOr(s.scales.status + share.matrix, STATUS_NOT_FINITE);
  }
}

// W = T'ᵀ·Y. That is a projection too, over the two chunks of T'. The factors by which V' and T' were packed come out here.
__device__ __forceinline__ Weights apply_t(const Projection& y, const unsigned* t) {
  Strip<WIDTH_BLOCKS> w{};
  project_chunk<fp16x3>(w, split_strip<fp16x3, CHUNK_BLOCKS, 0>(y, 1 / PROJECT_MODE::V_SCALE), t);
  project_chunk<fp16x3>(w, split_strip<fp16x3, CHUNK_BLOCKS, CHUNK_BLOCKS>(y, 1 / PROJECT_MODE::V_SCALE), t + T_WORDS / 2);
  return split_strip<APPLY_MODE, WIDTH_BLOCKS>(w, 1 / T_SCALE);
}

__device__ __forceinline__ void finish(Projection& y, const int (&peaks)[LANE_COLUMNS], const unsigned* t, const Sweep& s, const Share& share) {
  await_copies<0>();
  __syncthreads();  // T' has arrived
  if (s.splits > 1 && !join_splits(y, s, share)) return;
  if (!share.has_columns) return;

  if (MEASURES) store_peaks(peaks, s, share);
  Weights weights = apply_t(y, t);
  each_weight(weights, s, share, [](unsigned* words, uint4& stored) { stored = make_uint4(words[0], words[1], words[2], words[3]); });
}
