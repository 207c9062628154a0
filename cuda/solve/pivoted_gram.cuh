// Column pivoting without a pass over the matrix for each column: pivoted Cholesky of the Gram matrix.
//
// Reflectors keep inner products, so the R of a pivoted QR is the Cholesky factor of G = AᵀA, with the same
// pivots. Step k, with pivot column p, is
//
//   R[k][p] = √G[p][p];   R[k][j] = G[p][j] / R[k][p];   G[i][j] −= R[k][i]·R[k][j]
//
// and needs only row p and the diagonal of G. So the rest of G is brought up to date once in PANEL steps, by a
// matrix product. Squaring halves the digits. Float64 has enough for data that came from float32, whose own
// rounding hides any pivot under 1e-7.
// Limits: float32 data; blocks of MOST_WARPS warps, with GramTiles of shared memory.
#pragma once
#include "ptx/async_copy.cuh"
#include "ptx/mma.cuh"
#include "solve/pivoted.cuh"

constexpr int PANEL = 64;
// A column with no more than this left of its unit square is rounding error, in G as in the data.
constexpr double GRAM_NOISE = 0x1p-46;

// A block computes a tile of the product at a time, on the tensor cores. Each warp has 2×2 pieces of 16×8 (ptx/mma.cuh).
constexpr int GRAM_ROWS = 128, GRAM_COLUMNS = 64, GRAM_DEPTH = 32;
constexpr int WARP_ROWS = 32, WARP_COLUMNS = 16, WARPS_ACROSS = GRAM_COLUMNS / WARP_COLUMNS;
static_assert(GRAM_ROWS / WARP_ROWS * WARPS_ACROSS == MOST_WARPS, "the warps cover the tile");

using StagedColumn = double[GRAM_DEPTH + 4];  // the padding avoids bank conflicts
struct GramTiles {
  StagedColumn left[GRAM_ROWS], right[GRAM_COLUMNS];
};

// Starts to copy rows [lo, hi) of some columns to shared memory, with zeros beyond them. Only `count` of them exist.
template <int WIDTH, class Column> __device__ __forceinline__ void stage_rows(StagedColumn (&to)[WIDTH], int lo, int hi, int count, Column column) {
  static_assert(GRAM_DEPTH == WARP, "a lane for each row");
  constexpr int EACH = WIDTH / MOST_WARPS;
  const int row = threadIdx.x % WARP, first = threadIdx.x / WARP;
  const double* from[EACH];  // all are looked up before any is copied, so that the loads overlap
#pragma unroll
  for (int e = 0; e < EACH; e++) from[e] = column(min(first + e * MOST_WARPS, count - 1));
#pragma unroll
  for (int e = 0; e < EACH; e++) {
    const int j = first + e * MOST_WARPS;
    copy_async<sizeof(double)>(&to[j][row], from[e] + lo + row, j < count && lo + row < hi);
  }
}

// A lane's entries of a tile: those in four rows, 8 apart, and in two pairs of columns.
struct TileSums {
  double pieces[2][2][4] = {};

  static __device__ __forceinline__ int first_row() { return threadIdx.x / WARP / WARPS_ACROSS * WARP_ROWS; }
  static __device__ __forceinline__ int first_column() { return threadIdx.x / WARP % WARPS_ACROSS * WARP_COLUMNS; }
  static __device__ __forceinline__ int row(int a) { return first_row() + 8 * a + threadIdx.x % WARP / 4; }
  static __device__ __forceinline__ int column(int b) { return first_column() + b / 2 * 8 + threadIdx.x % 4 * 2 + b % 2; }
  __device__ __forceinline__ double& at(int a, int b) { return pieces[a / 2][b / 2][a % 2 * 2 + b % 2]; }

  __device__ __forceinline__ void add_products(const GramTiles& tiles) {
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll 4
    for (int r = t; r < GRAM_DEPTH; r += 4)
#pragma unroll
      for (int piece = 0; piece < 4; piece++) {
        const int down = piece / 2, across = piece % 2;
        mma_float64(pieces[down][across], tiles.left[row(2 * down)][r], tiles.left[row(2 * down + 1)][r],
                    tiles.right[first_column() + 8 * across + g][r]);
      }
  }
};

// For the columns i in the places from k on, and every column j, sums c[r][i]·c[r][j] over the rows r in [lo, hi).
// For k = 0 that is G. Later it is taken from G. With `upper`, the rows under the diagonal are zero, and are left out.
__device__ __noinline__ void update_gram(Group group, const Columns c, double* gram, int k, int lo, int hi, bool upper) {
  constexpr int EACH = 4;  // a lane's rows, and its columns
  GramTiles& tiles = *reinterpret_cast<GramTiles*>(shared_memory<double>() + MOST_WARPS);
  const int across = (c.total + GRAM_COLUMNS - 1) / GRAM_COLUMNS;
  const int down = (c.n - k + GRAM_ROWS - 1) / GRAM_ROWS;
  group.sync();
  for (int tile = group.rank; tile < across * down; tile += group.blocks) {
    const int top = k + tile / across * GRAM_ROWS, left = tile % across * GRAM_COLUMNS;
    const int end = upper ? min(hi, min(top + GRAM_ROWS, left + GRAM_COLUMNS)) : hi;
    double* rows[EACH];  // of G; null past the last
    TileSums sums;       // minus the entries of G, so that loading them overlaps the staging
#pragma unroll
    for (int a = 0; a < EACH; a++) {
      const int place = top + sums.row(a);
      rows[a] = place < c.n ? gram + static_cast<long long>(c.order[place]) * c.total : nullptr;
    }
    const auto each_entry = [&](auto f) {
#pragma unroll
      for (int e = 0; e < EACH * EACH; e++) {
        const int a = e / EACH, b = e % EACH, j = left + sums.column(b);
        if (rows[a] && j < c.total) f(rows[a][j], sums.at(a, b));
      }
    };
    if (k > 0) each_entry([](double entry, double& sum) { sum = -entry; });
    for (int first = lo; first < end; first += GRAM_DEPTH) {
      stage_rows(tiles.left, first, end, c.n - top, [&](int i) { return c.at(top + i); });
      stage_rows(tiles.right, first, end, c.total - left, [&](int j) { return c.column(left + j); });
      commit_copies();
      await_copies<0>();
      __syncthreads();
      sums.add_products(tiles);
      __syncthreads();
    }
    each_entry([&](double& entry, double sum) { entry = k > 0 ? -sum : sum; });
  }
  group.sync();
}

// Takes the column at place `best` as pivot k. Writes row k of R, and takes its squares from G's diagonal, which is in
// `squares`. The panel's earlier rows, from `first` on, have yet to be taken from G. Eight lanes share a column.
// Other blocks may still be choosing the pivot from c's order and keys, so the new ones go to `next`.
__device__ __forceinline__ void eliminate_row(Group group, const Columns& c, const Columns& next, const double* gram, double* squares, int first,
                                              int k, int best, Pivoting p) {
  constexpr int SHARERS = 8, COLUMNS_OF_WARP = WARP / SHARERS;
  const int pivot_column = c.order[best];
  double* pivot = c.column(pivot_column);
  const double diagonal = sqrt(squares[pivot_column]);
  const double* gram_row = gram + static_cast<long long>(pivot_column) * c.total;
  for (int start = k + 1 + group.warp() * COLUMNS_OF_WARP; start < c.total; start += group.warps() * COLUMNS_OF_WARP) {
    const int place = start + threadIdx.x % WARP / SHARERS;
    const bool writes = place < c.total && threadIdx.x % SHARERS == 0;
    const int j = c.order[place == best ? k : min(place, c.total - 1)];
    double* column = c.column(j);
    double entry = writes ? gram_row[j] : 0;
    const double before = writes && place < c.n ? squares[j] : 0;
    const double weight = writes && place < c.n && p.weighted ? c.weights[j] : 1;
#pragma unroll
    for (int e = 0; e < PANEL; e += SHARERS) {
      const int r = first + e + threadIdx.x % SHARERS;
      if (r < k) entry = fma(-pivot[r], column[r], entry);
    }
    entry = warp_sum<SHARERS>(entry);
    if (!writes) continue;
    entry = diagonal > 0 ? entry / diagonal : 0;
    column[k] = entry;
    next.order[place] = j;
    if (place >= c.n) continue;
    const double after = fma(-entry, entry, before);
    const double left = after > GRAM_NOISE ? after : 0;
    squares[j] = left;
    next.keys[place] = sqrt(left) * weight;
  }
  if (group.thread() == group.threads() - 1) {
    pivot[k] = diagonal;
    next.order[k] = pivot_column;
    if (k > 0) next.order[k - 1] = c.order[k - 1];  // the one place in which `next` was still behind
  }
}

// Takes the steps from `first` up to `end`, which are within one panel, and returns where it stopped. Every block chooses
// each pivot for itself, so a step needs only one barrier of the group. For that, c's order and keys take turns with spare ones.
__device__ __noinline__ int eliminate_panel(Group group, Columns c, int* spare_order, double* spare_keys, const double* gram, int first, int end,
                                            Pivoting p) {
  int* const final_order = c.order;
  Columns next = c;
  next.order = spare_order;
  next.keys = spare_keys;
  int k = first;
#pragma unroll 1
  for (; k < end; k++) {
    double largest;
    const int best = best_place(c, k, p, largest);
    if (largest <= p.tolerance) break;
    eliminate_row(group, c, next, gram, c.tau, first, k, best, p);
    exchange(c.order, next.order);
    exchange(c.keys, next.keys);
    group.sync();
  }
  static_assert(PANEL % 2 == 0, "only the last panel can end in the spare order");
  if (c.order != final_order)
    for (int place = group.thread(); place < c.total; place += group.threads()) final_order[place] = c.order[place];
  return k;
}

// What factor_by_gram takes from an arena: G, and a spare order and keys.
constexpr long long gram_words(long long n, long long total) { return n * total + total + n; }

// factor_by_reflectors, but it leaves only the rows of R.
__device__ __forceinline__ int factor_by_gram(Group group, const Columns& c, Arena arena, bool upper, Pivoting p) {
  double* const squares = c.tau;  // by column
  double* const gram = arena.take<double>(static_cast<long long>(c.n) * c.total);
  int* const spare_order = arena.take<int>(c.total);
  double* const spare_keys = arena.take<double>(c.n);

  update_gram(group, c, gram, 0, 0, c.rows, upper);
  for (int j = group.thread(); j < c.n; j += group.threads()) {
    squares[j] = gram[static_cast<long long>(j) * c.total + j];
    set_key(c, j, squares[j], p);
  }
  group.sync();
  const int steps = min(c.rows, c.n);
  int k = 0;
  for (int first = 0; k == first && k < steps; first += PANEL) {
    if (k > 0) update_gram(group, c, gram, k, k - PANEL, k, false);
    k = eliminate_panel(group, c, spare_order, spare_keys, gram, first, min(first + PANEL, steps), p);
  }
  group.sync();
  return k;
}
