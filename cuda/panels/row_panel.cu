// householder-look-ahead: a panel for sweep/sweep.cu by plain reflectors in float32, with its packed V and T, in one launch.
//
// The reflector of column j is v = (1, scale·tail), where the tail is the column below the pivot's row p. So one sum over
// the rows, the tail's products d with all the columns, gives the reflector, its update, and a column of S = VᵀV:
//
//   for each column j:
//     d[k] = Σ_i tail[i]·x[i][k], all k                 every warp, for its rows
//     beta, tau, scale from p[j] and d[j]               the first 64 threads, which each lead a column
//     z[k] = p[k] + scale·d[k]                          which is vᵀ·(column k)
//     S[k][j] = scale_k·z[k], for k < j                 a finished column keeps its tail until the end
//     R[j][k] = p[k] − tau·z[k], for k > j
//     x[i][k] −= tail[i]·scale·tau·z[k], for k > j      every warp
//   T from S and tau
//
// Data: a block holds as many rows as it has threads, in registers (row_tile.cuh). The pivot's row moves to shared memory
// and leaves zeros behind, so no sum needs a mask. A taller panel is split over the blocks of a cooperative launch, which
// exchange their sums (row_exchange.cuh) and then all compute the same reflector.
// Barriers: two a column, before and after the leaders' part, and a third after an exchange.
// Limits: float32; 64 columns; 512 rows for each resident block.
//
// -D parameters:
//   RUN    more than 1 if the rows are aligned, so that one instruction can move a pair of entries
//   PACKS  1 to write V and T for a sweep
//   MODE   the arithmetic for which V is packed (lib/split.cuh)
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"
#include "panels/row_exchange.cuh"
#include "updates/block_inverse.cuh"

constexpr int MOST_THREADS = 512, MOST_WARPS = MOST_THREADS / WARP, MOST_TEAMS = MOST_THREADS / WIDTH;

struct RowPanel {
  Batch<float> from, to, tau;  // the panel, H and tau, each from the panel's corner
  PackedPanel packed;          // with PACKS
  Scales scales;
  Exchange::Slot* mailboxes;  // those of each of the launch's matrices, if blocks > 1
  int rows, width;
  int first;         // the panel's first column in the matrix
  int first_matrix;  // of this launch
  int blocks;        // for each matrix
  int reads_input;   // 1 if `from` is not yet scaled
};

struct alignas(16) Shared {
  Line top[WIDTH];               // the finished rows of H, still scaled
  float s[WIDTH][WIDTH + TILE];  // S above the diagonal and tau on it; then T
  Line warp_sums[MOST_WARPS], team_sums[MOST_TEAMS];
  Line weights;      // of the current update
  Line tail_scales;  // of the finished columns
  int exponents[WIDTH];
};

__device__ __forceinline__ float2& pair_at(Line& line, int j) { return *reinterpret_cast<float2*>(line + j); }

// Adds up entry j of all the lines, in pairs. Reading the unused ones, which are zeros, is faster than skipping them.
template <int COUNT> __device__ __forceinline__ float sum_lines(const Line* lines, int j) {
  if constexpr (COUNT == 1) return lines[0][j];
  else return sum_lines<COUNT / 2>(lines, j) + sum_lines<COUNT / 2>(lines + COUNT / 2, j);
}

// make_reflector, with the roundings of the norm and of pivot − beta taken back out of beta and the scale. For a banded
// matrix, whose sums are short, they would be most of the error.
__device__ __forceinline__ Reflector<float> make_close_reflector(float pivot, float tail_square) {
  const float size = fabs(pivot), square = fma(size, size, tail_square), inverse_norm = refined_rsqrt(square);
  const float norm = __fmul_rn(square, inverse_norm), sum = norm + size;
  const float norm_error = 0.5f * inverse_norm * (fma(-norm, norm, square) + fma(size, size, tail_square - square));
  const float sum_error = (size - (sum - norm)) + norm_error;
  const float estimate = estimate_reciprocal(sum), shortfall = fma(-sum_error, estimate, fma(-sum, estimate, 1.0f));
  const Reflector<float> reflector{-copysign(norm + norm_error, pivot), fma(size, inverse_norm, 1.0f),
                                   copysign(fma(estimate, shortfall, estimate), pivot)};
  return tail_square <= NEGLIGIBLE_SQUARE<float> ? Reflector<float>{pivot, 0, 0} : reflector;
}

// What the thread that leads column k finds in step j, from the products d[j] and d[k].
struct Outcome {
  float h;       // entry (j, k) of H
  float s;       // entry (k, j) of S, or tau
  float weight;  // the multiple of the tail that column k loses
};

__device__ __forceinline__ Outcome lead_column(Shared& shared, int j, int k, float square, float product) {
  const Reflector<float> reflector = make_close_reflector(shared.top[j][j], square);
  const float entry = shared.top[j][k], own_scale = shared.tail_scales[k];
  const float z = fma(reflector.scale, product, entry), w = reflector.tau * z;
  if (k == j) shared.tail_scales[k] = reflector.scale;
  const Outcome finished{own_scale * entry, own_scale * z, 0}, pivot{reflector.beta, reflector.tau, 0}, later{entry - w, 0, reflector.scale * w};
  return k < j ? finished : k == j ? pivot : later;
}

// Finds and applies the reflector of the column that `place` keeps in register c.
__device__ __forceinline__ void reflect(RowTile& tile, int place, int c, Shared& shared, const Exchange& exchange) {
  const int j = dealt(place, c), k = threadIdx.x;
  const bool leads = k < WIDTH;
  if (exchange.rank == 0 && threadIdx.x / SIDE == place) tile.take_row(c, shared.top[j]);
  float tail[SIDE];
  tile.share_column(tail, place, c);
  pair_at(shared.warp_sums[threadIdx.x / WARP], threadIdx.x % WARP * 2) = tile.products(tail);
  __syncthreads();

  Outcome outcome = {};
  if (exchange.blocks > 1) {
    if (leads) exchange.post(j, sum_lines<MOST_WARPS>(shared.warp_sums, k), shared.top[j]);
    exchange.collect(j, shared.team_sums, shared.top[j]);
    __syncthreads();
    const auto total = [&](int column) { return sum_lines<MOST_TEAMS>(shared.team_sums, column); };
    if (leads) outcome = lead_column(shared, j, k, total(j), total(k));
  } else {
    const auto total = [&](int column) { return sum_lines<MOST_WARPS>(shared.warp_sums, column); };
    if (leads) outcome = lead_column(shared, j, k, total(j), total(k));
  }
  if (leads) shared.weights[k] = outcome.weight;
  __syncthreads();

  if (leads) {
    shared.top[j][k] = outcome.h;
    shared.s[k][j] = outcome.s;
  }
  tile.subtract(tail, shared.weights, c / 2 * 2);
}

// Reads the thread's entries, of the 64 rows from `first_row`, scaled, with zeros beyond the panel.
__device__ __forceinline__ void load(RowTile& tile, Shared& shared, const RowPanel& p, long long matrix, int first_row) {
  tile.each_pair([&](int i, int j, float& left, float& right) {
    const float2 pair = load_pair(p.from.row(matrix, first_row + i), j, first_row + i < p.rows ? p.width : 0);
    left = pair.x;
    right = pair.y;
  });
  if (const int k = threadIdx.x; k < WIDTH) {
    shared.exponents[k] = k < p.width ? p.scales.exponent(matrix, p.first + k) : 0;
    shared.tail_scales[k] = 0;
    for (int j = p.width; j < WIDTH; j++) shared.s[k][j] = 0;
    for (Line& line : shared.warp_sums) line[k] = 0;
    for (Line& line : shared.team_sums) line[k] = 0;
  }
  __syncthreads();
  if (!p.reads_input) return;
  tile.each_pair([&](int, int j, float& left, float& right) {
    left = Power(shared.exponents[j])(left);
    right = Power(shared.exponents[j + 1])(right);
  });
}

// Writes them to H and V, but for the panel's first `finished` rows. The rows that pad the packed V are zeros.
__device__ __forceinline__ void store_tails(RowTile& tile, Shared& shared, const RowPanel& p, long long matrix, int first_row, int finished) {
  if (first_row >= p.rows) return;
  unsigned* packed = p.packed.v(matrix) + first_row / CHUNK_ROWS * CHUNK_WORDS;
  tile.each_pair([&](int, int j, float& left, float& right) {
    left *= shared.tail_scales[j];
    right *= shared.tail_scales[j + 1];
  });
#pragma unroll
  for (int r = 0; r < SIDE; r++) {
    const int i = RowTile::row(r);
    if (first_row + i < finished) continue;
    float* row = p.to.row(matrix, first_row + i);
    const int width = first_row + i < p.rows ? p.width : 0;
#pragma unroll
    for (int c = 0; c < SIDE; c += 2) {
      const float left = tile.x[r][c], right = tile.x[r][c + 1];
      store_pair(row, RowTile::column(c), width, make_float2(left, right));
      if (PACKS) store_packed<MODE>(packed, i, RowTile::column(c), left * MODE::V_SCALE, right * MODE::V_SCALE);
    }
  }
}

// Writes tau, and the first `finished` rows of H and V. R leaves in the input's units, and V has ones and zeros in its place.
__device__ __forceinline__ void store_top(const Shared& shared, const RowPanel& p, long long matrix, int finished) {
  if (const int k = threadIdx.x; k < p.width) p.tau(matrix, 0, k) = shared.s[k][k];
  const int j = threadIdx.x % WARP * 2;
  for (int i = threadIdx.x / WARP; i < finished; i += blockDim.x / WARP) {
    float h[2], v[2];
#pragma unroll
    for (int e = 0; e < 2; e++) {
      const int column = j + e;
      h[e] = shared.top[i][column];
      v[e] = i > column ? h[e] : float(i == column);
      if (i <= column) h[e] = p.scales.unscale(matrix, Power(-shared.exponents[column]), h[e]);
    }
    if (i < p.rows) store_pair(p.to.row(matrix, i), j, p.width, make_float2(h[0], h[1]));
    if (PACKS) store_packed<MODE>(p.packed.v(matrix), i, j, v[0] * MODE::V_SCALE, v[1] * MODE::V_SCALE);
  }
}

__device__ __forceinline__ void store_t(Shared& shared, unsigned* packed) {
  __syncthreads();
  block_inverse(Square{shared.s[0], WIDTH, WIDTH});
  __syncthreads();
  const int j = threadIdx.x % WARP * 2;
  for (int i = threadIdx.x / WARP; i < WIDTH; i += blockDim.x / WARP) {
    const float left = i <= j ? shared.s[i][j] : 0, right = i <= j + 1 ? shared.s[i][j + 1] : 0;
    store_packed<fp16x3>(packed, i, j, left * T_SCALE, right * T_SCALE);
  }
}

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) row_panel(const RowPanel p) {
  Shared& shared = *shared_memory<Shared>();
  const long long group = blockIdx.x / p.blocks, matrix = p.first_matrix + group;
  const Exchange exchange{p.mailboxes + group * (p.blocks + 1), int(blockIdx.x % p.blocks), p.blocks};
  const int first_row = exchange.rank * blockDim.x + threadIdx.x / WIDTH * WIDTH;
  RowTile tile;
  load(tile, shared, p, matrix, first_row);

  // The width is rounded up to whole rounds. The columns that this adds are zeros, whose reflectors are the identity.
  const int finished = (p.width + ROUND - 1) / ROUND * ROUND;
#pragma unroll
  for (int c = 0; c < SIDE; c += 2) {
    if (dealt(0, c) >= finished) continue;
#pragma unroll 1
    for (int place = 0; place < SIDE; place++) {
      reflect(tile, place, c, shared, exchange);
      reflect(tile, place, c + 1, shared, exchange);
    }
  }
  __syncthreads();

  store_tails(tile, shared, p, matrix, first_row, finished);
  if (exchange.rank == 0) store_top(shared, p, matrix, finished);
  if (PACKS && exchange.rank == p.blocks - 1) store_t(shared, p.packed.t(matrix));
}
