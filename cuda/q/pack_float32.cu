// pack_reflectors.cu without float64: packs each panel's V and T for the sweeps that form Q. It also serves a
// factorization whose panels are too tall for panels/row_panel.cu, one panel at a time.
//
// Data: a block streams one split of one panel's rows through shared memory, a chunk at a time. It packs them, and each
// thread adds up 4×4 entries of S = VᵀV. Reflectors can have long runs of equal entries, whose roundings do not cancel, so
// plain sums are kept to SHORT_SUM rows, and are joined with compensation. If a panel has several splits, they leave their
// parts of S in global memory, and a launch of pack_t adds them up. grid.y counts the panels.
// Barriers: one after a chunk is stored, and one before the next overwrites it.
//
// -D parameters:
//   MODE  the arithmetic for which V is packed (lib/split.cuh)
#include "lib/compensated.cuh"
#include "lib/packed.cuh"
#include "lib/warp.cuh"
#include "q/t_doubled.cuh"

constexpr int TILE = 4;  // the side of a thread's entries of S
using Strip = Vector<float, TILE>;
constexpr int WIDTH = PACKED_WIDTH, ACROSS = WIDTH / TILE, THREADS = ACROSS * ACROSS, SHORT_SUM = 8;
constexpr int PAIRS = CHUNK_ROWS * WIDTH / 2 / THREADS;  // of a chunk, for each thread

struct Packing {
  Batch<float> h, tau;
  PackedPanel packed;  // the first panel's. Each follows the one before, and has WIDTH rows fewer
  float* parts;        // [matrix][panel][split][entry][thread], if splits > 1
  int m, reflectors;
  int splits, split_rows;
  int transposes;  // 1 to pack the transpose of T, as Q needs
};

struct Shared {
  alignas(16) PaddedSquare rows;  // a chunk of V; then S; then T
};

// A thread's entries of S.
struct Sums {
  CompensatedSum<float> total[TILE * TILE];

  static __device__ __forceinline__ int row() { return threadIdx.x / ACROSS * TILE; }
  static __device__ __forceinline__ int column() { return threadIdx.x % ACROSS * TILE; }

  __device__ __forceinline__ void add_chunk(const Shared& shared) {
#pragma unroll 1
    for (int first = 0; first < CHUNK_ROWS; first += SHORT_SUM) {
      float sum[TILE * TILE] = {};
#pragma unroll
      for (int i = first; i < first + SHORT_SUM; i++) {
        const Strip left = reinterpret_cast<const Strip&>(shared.rows[i][row()]), right = reinterpret_cast<const Strip&>(shared.rows[i][column()]);
#pragma unroll
        for (int e = 0; e < TILE * TILE; e++) sum[e] = fma(left.at[e / TILE], right.at[e % TILE], sum[e]);
      }
#pragma unroll
      for (int e = 0; e < TILE * TILE; e++) total[e].add(sum[e]);
    }
  }
};

// The block's panel of one matrix.
struct PanelOfQ {
  const Packing& p;
  long long matrix;

  __device__ __forceinline__ int first() const { return blockIdx.y * WIDTH; }
  __device__ __forceinline__ int rows() const { return p.m - first(); }
  __device__ __forceinline__ int width() const { return min(WIDTH, p.reflectors - first()); }

  __device__ __forceinline__ PackedPanel packed() const {
    const long long k = blockIdx.y, squares = (p.m + WIDTH - 1) / WIDTH;
    const long long chunks_before = (k * squares - k * (k - 1) / 2) * (WIDTH / CHUNK_ROWS);
    return {p.packed.words + k * T_WORDS + chunks_before * CHUNK_WORDS, p.packed.matrix_stride};
  }

  __device__ __forceinline__ float& part(int split, int e) const {
    return p.parts[(((matrix * gridDim.y + blockIdx.y) * p.splits + split) * TILE * TILE + e) * THREADS + threadIdx.x];
  }

  // Entry (i, j) of V, with zeros beyond the panel.
  __device__ __forceinline__ float v(int i, int j) const {
    if (i >= rows() || j >= width()) return 0;
    return i > j ? p.h(matrix, first() + i, first() + j) : float(i == j);
  }
};

// A warp takes a block of 8×8 at a time, so that it writes whole packed blocks. This is the place of its n-th pair in a chunk.
__device__ __forceinline__ int pair_row(int n) { return 8 * n + threadIdx.x % WARP / 4; }
__device__ __forceinline__ int pair_column() { return threadIdx.x / WARP * 8 + threadIdx.x % 4 * 2; }

__device__ __forceinline__ void store_t(const PanelOfQ& panel, const Sums& sums, Shared& shared) {
#pragma unroll
  for (int e = 0; e < TILE * TILE; e++) {
    const int i = Sums::row() + e / TILE, j = Sums::column() + e % TILE;
    shared.rows[i][j] = i < j ? sums.total[e].value : 0;
    if (i == j && j < panel.width()) shared.rows[j][j] = panel.p.tau(panel.matrix, 0, panel.first() + j);
  }
  __syncthreads();
  form_scaled_t(shared.rows);
  __syncthreads();
  const auto entry = [&](int i, int j) { return panel.p.transposes ? shared.rows[j][i] : shared.rows[i][j]; };
  for (int n = 0; n < WIDTH / 8; n++) {
    const int i = pair_row(n), j = pair_column();
    store_packed<fp16x3>(panel.packed().t(panel.matrix), i, j, entry(i, j), entry(i, j + 1));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) pack_v(const __grid_constant__ Packing p) {
  Shared& shared = *shared_memory<Shared>();
  const PanelOfQ panel{p, blockIdx.x / p.splits};
  const int split = blockIdx.x % p.splits, first_row = split * p.split_rows, j = pair_column();
  const int end_row = first_row + min(p.split_rows, panel.rows() - first_row);
  unsigned* packed = panel.packed().v(panel.matrix);

  float2 next[PAIRS];  // the next chunk waits in registers
  const auto fetch = [&](int row) {
#pragma unroll
    for (int n = 0; n < PAIRS; n++) next[n] = make_float2(panel.v(row + pair_row(n), j), panel.v(row + pair_row(n), j + 1));
  };
  fetch(first_row);
  Sums sums;
  for (int row = first_row; row < end_row; row += CHUNK_ROWS) {
#pragma unroll
    for (int n = 0; n < PAIRS; n++) {
      reinterpret_cast<float2&>(shared.rows[pair_row(n)][j]) = next[n];
      store_packed<MODE>(packed, row + pair_row(n), j, next[n].x * MODE::V_SCALE, next[n].y * MODE::V_SCALE);
    }
    __syncthreads();
    fetch(row + CHUNK_ROWS);
    sums.add_chunk(shared);
    __syncthreads();
  }
  if (p.splits == 1) return store_t(panel, sums, shared);
#pragma unroll
  for (int e = 0; e < TILE * TILE; e++) panel.part(split, e) = sums.total[e].value;
}

extern "C" __global__ void __launch_bounds__(THREADS) pack_t(const __grid_constant__ Packing p) {
  const PanelOfQ panel{p, blockIdx.x};
  Sums sums;
#pragma unroll 4
  for (int split = 0; split < p.splits; split++)
#pragma unroll
    for (int e = 0; e < TILE * TILE; e++) sums.total[e].add(panel.part(split, e));
  store_t(panel, sums, *shared_memory<Shared>());
}
