// The load phase of a sweep: a chunk is fetched to shared memory ahead of time, then loaded into registers and scaled.
//
// -D parameters (see sweep.cu): MODE, APPLY_MODE, PROJECT_MODE, APPLY, PROJECT, FORMS_Q, MEASURES.
#pragma once
#include "sweep/share.cuh"

// The block starts to copy WORDS words.
template <int WORDS> __device__ __forceinline__ void fetch_words(unsigned* to, const unsigned* from) {
#pragma unroll
  for (int word = 0; word < WORDS; word += 4 * THREADS) copy_async<16>(to + word + 4 * threadIdx.x, from + word + 4 * threadIdx.x);
}

// The block starts to copy the chunk of V at `row`, if the panel, which starts at `panel_row`, has one.
// Of 16-bit terms it takes only as many as the product's Mode has.
template <class Mode> __device__ __forceinline__ void fetch_v(unsigned* to, const PackedPanel& panel, long long matrix, int row, int panel_row) {
  if (row < panel_row) return;
  const long long chunk = (row - panel_row) / CHUNK_ROWS;
  constexpr int WORDS = IS_32_BIT<MODE> ? CHUNK_WORDS : Mode::TERMS * TERM_WORDS;
  fetch_words<WORDS>(to, panel.v(matrix) + chunk * CHUNK_WORDS);
}

// Whether a strip's chunk is a part of Q that is still the identity.
__device__ __forceinline__ bool is_identity(int row, const Sweep& s, const Share& share) { return FORMS_Q && min(row, share.column) < s.known; }

// The block starts to copy one chunk of C, V and V'.
__device__ __forceinline__ void fetch_chunk(Shared& shared, int chunk, const Sweep& s, const Share& share) {
  const int row = share.first_row + chunk * CHUNK_ROWS;
  Chunk& to = shared.buffer(chunk).chunk;
  const bool reads = share.lane_copies && !is_identity(row, s, share);
  if (share.has_columns) {
    const float* from = &s.from(share.matrix, row + Window::row(), share.column + Window::column());
    to.windows[share.warp].fetch(from, s.from.row_stride, reads ? s.m - row : 0);
  }
  if (APPLY) fetch_v<APPLY_MODE>(to.v[APPLIED_V], s.applied, share.matrix, row, s.apply_row);
  if (PROJECT) fetch_v<PROJECT_MODE>(to.v[PROJECTED_V], s.projected, share.matrix, row, s.project_row);
}

// Starts to copy a chunk, or T' in place of the one after the last. Every call closes one group of copies,
// even an empty one, so that await_copies can count chunks.
__device__ __forceinline__ void fetch_ahead(Shared& shared, unsigned* t, int chunk, const Sweep& s, const Share& share) {
  if (chunk < share.chunks) fetch_chunk(shared, chunk, s, share);
  else if (PROJECT && chunk == share.chunks) fetch_words<T_WORDS>(t, s.projected.t(share.matrix));
  commit_copies();
}

// The scales of a strip's columns, unless the sweep MEASURES them.
struct ColumnScales {
  static constexpr int Q_EXPONENT = 13;  // every column of Q has norm 1, and so the same scale
  const int* exponents;

  // The lane's k-th column is held multiplied by 2^exponent(k).
  __device__ __forceinline__ int exponent(int k) const { return FORMS_Q ? Q_EXPONENT : exponents[strip_column(k)]; }
};

// Each lane finds the scale of one column. They can be read after the next barrier.
__device__ __forceinline__ ColumnScales load_scales(Shared& shared, const Sweep& s, const Share& share) {
  int* exponents = shared.exponents[share.warp];
  const int lane = threadIdx.x % WARP;
  if (!FORMS_Q && !MEASURES) exponents[lane] = s.scales.exponent(share.matrix, min(share.column + lane, s.end_column - 1));
  return {exponents};
}

// Reads the W that the previous sweep left for this strip.
__device__ __forceinline__ void load_weights(Weights& weights, const Sweep& s, const Share& share) {
  each_weight(weights, s, share, [](unsigned* words, uint4 stored) {
    words[0] = stored.x;
    words[1] = stored.y;
    words[2] = stored.z;
    words[3] = stored.w;
  });
}

// The strip's part of a fetched chunk, which starts at `row`. It is scaled, unless the sweep MEASURES.
__device__ __forceinline__ Strip<CHUNK_BLOCKS> load(Chunk& chunk, int row, const Sweep& s, const Share& share, ColumnScales scales) {
  Strip<CHUNK_BLOCKS> c = chunk.windows[share.warp].read();
  if (is_identity(row, s, share)) {
    each_entry(c, [&](float& x, int i, int k) {
      const bool on_diagonal = row + i == share.column + strip_column(k);
      x = on_diagonal;
    });
  }
  const bool stored_unscaled = FORMS_Q || s.reads_input;
  if (!MEASURES && stored_unscaled) each_entry(c, [&](float& x, int, int k) { x = Power(scales.exponent(k))(x); });
  return c;
}

// Scales a chunk by the peaks of its columns so far. Where the chunk raises a peak, the sum so far shrinks to match:
//
//   before = scale_exponent(peak);  peak = max(peak, |x|);  after = scale_exponent(peak)
//   y *= 2^(after − before);  x *= 2^after
__device__ __forceinline__ void measure_and_scale(Strip<CHUNK_BLOCKS>& c, Projection& y, int (&peaks)[LANE_COLUMNS], int target) {
  constexpr int LEAST_CHANGE = -240;  // leaves zero, as any lower one would, and Power can still make it
  int before[LANE_COLUMNS], after[LANE_COLUMNS], change[LANE_COLUMNS];
#pragma unroll
  for (int k = 0; k < LANE_COLUMNS; k++) before[k] = scale_exponent(peaks[k], target);
  each_entry(c, [&](float& x, int, int k) { peaks[k] = max(peaks[k], magnitude_key(x)); });

  int any_change = 0;
#pragma unroll
  for (int k = 0; k < LANE_COLUMNS; k++) {
    peaks[k] = warp_max<4>(peaks[k]);  // four lanes share a column
    after[k] = scale_exponent(peaks[k], target);
    change[k] = max(after[k] - before[k], LEAST_CHANGE);
    any_change |= change[k];
  }
  if (any_change != 0) each_entry(y, [&](float& x, int, int k) { x = Power(change[k])(x); });
  each_entry(c, [&](float& x, int, int k) { x = Power(after[k])(x); });
}
