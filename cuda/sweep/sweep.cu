// streamed-update: one pass over the trailing columns finishes one panel's update and starts the next.
//
// A blocked update reads C twice, for W = Tᵀ(VᵀC) and for C −= V·W, and is bound by memory. Here each
// chunk of C takes C −= V·W of one panel (APPLY), and while it is still in registers adds to the next
// panel's VᵀC (PROJECT). So C is read once and written once for each panel.
//
// A warp owns a strip of columns (sweep/strip.cuh) and streams down its rows. The block's warps share the
// chunks of packed V, which arrive STAGES−1 chunks ahead; one barrier a chunk says that the next has
// arrived and that the last is done with. When matrices are few, several blocks split the rows. They
// leave their sums in global memory, and the last to finish adds them in a fixed order and applies T.
// With MEASURES the first projection also finds the columns' scales, which saves a pass over A.
// Limits: float32, panels of 64 columns; products in float32, or in one or two terms of a 16-bit format.
#include "lib/scaling.cuh"
#include "sweep/strip_fp32.cuh"
#include "sweep/strip_memory.cuh"

constexpr int THREADS = WARPS * WARP;
constexpr int Q_EXPONENT = 13;  // scales a column of Q, whose norm is 1

struct Sweep {
  Batch<float> from, to;
  PackedPanel applied, projected;
  uint4* w;          // [matrix][tile of 16 columns][word][lane]: W as a left operand
  float4* partial;   // [block][word][thread]: the sums of blocks that split the rows
  int* arrivals;     // [matrix][tile of the block's columns], zero between launches
  Scales scales;
  int m, first_column, end_column;
  int apply_row, project_row;  // the first row of each panel
  int first_row, split_rows, splits, tiles, w_tiles;
  int reads_input;
  int known;  // with FORMS_Q, C is the identity in the rows and columns before this
};

struct Chunk {
  alignas(128) unsigned v[APPLY + PROJECT][CHUNK_WORDS];
  Window windows[WARPS];
};
// A stage of the pipeline. T follows the last chunk through it.
union Stage {
  Chunk chunk;
  unsigned t[T_WORDS];
};
struct Shared {
  Stage stages[STAGES];
  int exponents[WARPS][WARP];
};
using Weights = Operand<WIDTH_BLOCKS, MODE>;

template <int WORDS> __device__ __forceinline__ void fetch_words(unsigned* to, const unsigned* from) {
#pragma unroll
  for (int word = 0; word < WORDS; word += 4 * THREADS) copy_async<16>(to + word + 4 * threadIdx.x, from + word + 4 * threadIdx.x);
}

// Calls f(the four registers, their place in global memory) on each part of a strip's W.
template <class F> __device__ __forceinline__ void each_weight(Weights& w, const Sweep& s, long long matrix, int column, F f) {
  constexpr int STEPS = WIDTH_BLOCKS / 2, TERMS = MODE::TERMS;
  uint4* stored = s.w + (matrix * s.w_tiles + column / 16) * (TERMS * STEPS * WARP) + threadIdx.x % WARP;
#pragma unroll
  for (int i = 0; i < TILES * TERMS * STEPS; i++) f(w.at[i / STEPS % TERMS][i / STEPS / TERMS][i % STEPS], stored[i * WARP]);
}

// Adds the sums of the blocks that split the rows. Only the last to arrive gets the total, and true.
__device__ __forceinline__ bool join_splits(Strip<WIDTH_BLOCKS>& w, const Sweep& s, long long matrix, int part, int tile) {
  constexpr int WORDS = TILES * WIDTH_BLOCKS;
  const long long group = matrix * s.tiles + tile;
  float4* sums = s.partial + group * s.splits * (WORDS * THREADS) + threadIdx.x;
#pragma unroll
  for (int i = 0; i < WORDS; i++) {
    const float* x = w.at[i / WIDTH_BLOCKS][i % WIDTH_BLOCKS];
    __stcg(sums + (part * WORDS + i) * THREADS, make_float4(x[0], x[1], x[2], x[3]));
  }
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicAdd(s.arrivals + group, 1) == s.splits - 1;
    if (last) s.arrivals[group] = 0, __threadfence();
  }
  if (!__syncthreads_or(last)) return false;
  w = {};
#pragma unroll(4 / TILES)
  for (int other = 0; other < s.splits; other++)
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      const float4 sum = __ldcg(sums + (other * WORDS + i) * THREADS);
      float* x = w.at[i / WIDTH_BLOCKS][i % WIDTH_BLOCKS];
      x[0] += sum.x, x[1] += sum.y, x[2] += sum.z, x[3] += sum.w;
    }
  return true;
}

// W = Tᵀ·(VᵀC), which is a projection too, onto the 64 rows of T.
__device__ __forceinline__ Weights apply_t(const Strip<WIDTH_BLOCKS>& projection, const unsigned* t) {
  Strip<WIDTH_BLOCKS> w{};
  project_chunk<fp16x3>(w, split_strip<fp16x3, CHUNK_BLOCKS, 0>(projection, 1 / MODE::V_SCALE), t);
  project_chunk<fp16x3>(w, split_strip<fp16x3, CHUNK_BLOCKS, CHUNK_BLOCKS>(projection, 1 / MODE::V_SCALE), t + T_WORDS / 2);
  return split_strip<MODE, WIDTH_BLOCKS>(w, 1 / T_SCALE);
}

// Scales a chunk by the peaks of its columns so far. Where it raises one, the sum so far shrinks to match.
__device__ __forceinline__ void measure_and_scale(Strip<CHUNK_BLOCKS>& c, Strip<WIDTH_BLOCKS>& sum, int (&peaks)[2 * TILES], int target) {
  constexpr int NOTHING_LEFT = -240;  // a change of exponent that leaves zero, and that Power can still make
  int exponents[2 * TILES], changes[2 * TILES];
#pragma unroll
  for (int k = 0; k < 2 * TILES; k++) changes[k] = -scale_exponent(peaks[k], target);
  each_entry(c, [&](float& x, int, int k) { peaks[k] = max(peaks[k], magnitude_key(x)); });
  int changed = 0;
#pragma unroll
  for (int k = 0; k < 2 * TILES; k++) {
    peaks[k] = warp_max<4>(peaks[k]);
    exponents[k] = scale_exponent(peaks[k], target);
    changed |= changes[k] = max(changes[k] + exponents[k], NOTHING_LEFT);
  }
  if (changed != 0) each_entry(sum, [&](float& x, int, int k) { x = Power(changes[k])(x); });
  each_entry(c, [&](float& x, int, int k) { x = Power(exponents[k])(x); });
}

// Blocks are numbered by matrix, then part, then tile, so that those that share V run together.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) sweep(const Sweep s) {
  Shared& shared = *shared_memory<Shared>();
  Stage* stages = shared.stages;
  const int warp = threadIdx.x / WARP, tile = blockIdx.x % s.tiles, part = blockIdx.x / s.tiles % s.splits;
  const long long matrix = blockIdx.x / s.tiles / s.splits;
  const int column = s.first_column + (tile * WARPS + warp) * STRIP_COLUMNS;
  const int first_row = s.first_row + part * s.split_rows;
  const int chunks = (min(s.split_rows, s.m - first_row) + CHUNK_ROWS - 1) / CHUNK_ROWS;
  const bool active = column < s.end_column, lane_active = column + Window::column() < s.end_column;
  const bool applies = APPLY && active && column >= s.apply_row;

  const auto fetch = [&](int chunk) {
    const int row = first_row + chunk * CHUNK_ROWS;
    Chunk& stage = stages[chunk % STAGES].chunk;
    const auto fetch_v = [&](unsigned* to, const PackedPanel& panel, int panel_row) {
      if (row >= panel_row) fetch_words<CHUNK_WORDS>(to, panel.v(matrix) + static_cast<long long>((row - panel_row) / CHUNK_ROWS) * CHUNK_WORDS);
    };
    const bool stored = lane_active && (!FORMS_Q || min(row, column) >= s.known);
    if (active) stage.windows[warp].fetch(&s.from(matrix, row + Window::row(), column + Window::column()), s.from.row_stride, stored ? s.m - row : 0);
    if (APPLY) fetch_v(stage.v[0], s.applied, s.apply_row);
    if (PROJECT) fetch_v(stage.v[APPLY && PROJECT], s.projected, s.project_row);
  };
  unsigned* t = stages[chunks % STAGES].t;
  const auto fetch_ahead = [&](int chunk) {
    if (chunk < chunks) fetch(chunk);
    else if (PROJECT && chunk == chunks) fetch_words<T_WORDS>(t, s.projected.t(matrix));
    commit_copies();
  };
#pragma unroll 1
  for (int chunk = 0; chunk < STAGES - 1; chunk++) fetch_ahead(chunk);

  int* exponents = shared.exponents[warp];
  if (!FORMS_Q && !MEASURES) exponents[threadIdx.x % WARP] = s.scales.exponent(matrix, min(column + int(threadIdx.x % WARP), s.end_column - 1));
  const auto exponent = [&](int k) { return FORMS_Q ? Q_EXPONENT : exponents[strip_column(k)]; };
  Weights weights{};
  if (applies) each_weight(weights, s, matrix, column, [](unsigned* to, uint4 from) { to[0] = from.x, to[1] = from.y, to[2] = from.z, to[3] = from.w; });

  Strip<WIDTH_BLOCKS> projection{};
  int peaks[2 * TILES] = {};
#pragma unroll 1
  for (int chunk = 0; chunk < chunks; chunk++) {
    await_copies<STAGES - 2>();
    __syncthreads();
    fetch_ahead(chunk + STAGES - 1);
    if (!active) continue;

    const int row = first_row + chunk * CHUNK_ROWS;
    Chunk& stage = stages[chunk % STAGES].chunk;
    Window& window = stage.windows[warp];
    Strip<CHUNK_BLOCKS> c = window.read();
    if (FORMS_Q && min(row, column) < s.known) each_entry(c, [&](float& x, int i, int k) { x = row + i == column + strip_column(k); });
    if (MEASURES) measure_and_scale(c, projection, peaks, s.scales.target);
    else if (FORMS_Q || s.reads_input) each_entry(c, [&](float& x, int, int k) { x = Power(exponent(k))(x); });

    const bool changes = applies && row >= s.apply_row;
    if (changes) {
      apply_chunk<MODE>(c, weights, stage.v[0]);
      if (FORMS_Q || row < s.apply_row + PACKED_WIDTH) {  // finished rows of R, or Q, leave in their own units
        Strip<CHUNK_BLOCKS> out = c;
        int peak = 0;
        each_entry(out, [&](float& x, int, int k) { x = Power(-exponent(k))(x), peak = max(peak, magnitude_key(x)); });
        if (!FORMS_Q && !is_finite_key(peak)) atomicOr(s.scales.status + matrix, STATUS_OVERFLOW);
        window.write(out);
      } else {
        window.write(c);
      }
      __syncwarp();
      window.flush(&s.to(matrix, row + Window::row(), column + Window::column()), s.to.row_stride, lane_active ? s.m - row : 0);
    }
    if (PROJECT && row >= s.project_row)
      project_chunk<MODE>(projection, split_strip<MODE, CHUNK_BLOCKS>(c), stage.v[APPLY && PROJECT]);
  }
  if constexpr (PROJECT) {
    await_copies<0>();
    __syncthreads();
    if (s.splits > 1 && !join_splits(projection, s, matrix, part, tile)) return;
    if (!active) return;
#pragma unroll
    for (int k = 0; k < 2 * TILES && MEASURES; k++) {
      if (column + strip_column(k) < s.end_column && threadIdx.x % 4 == 0) s.scales.peak(matrix, column + strip_column(k)) = peaks[k];
      if (!is_finite_key(peaks[k])) atomicOr(s.scales.status + matrix, STATUS_NOT_FINITE);
    }
    weights = apply_t(projection, t);
    each_weight(weights, s, matrix, column, [](unsigned* from, uint4& to) { to = make_uint4(from[0], from[1], from[2], from[3]); });
  }
}
