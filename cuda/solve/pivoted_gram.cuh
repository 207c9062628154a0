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
#include "solve/pivoted.cuh"

constexpr int PANEL = 64;
// A column with no more than this left of its unit square is rounding error, in G as in the data.
constexpr double GRAM_NOISE = 0x1p-46;

// A block computes a tile of the product at a time, each thread 4×4 entries of it.
constexpr int GRAM_ROWS = 128, GRAM_COLUMNS = 64, GRAM_DEPTH = 32, GRAM_EACH = 4;
constexpr int GRAM_THREADS_ACROSS = GRAM_COLUMNS / GRAM_EACH, GRAM_THREADS_DOWN = GRAM_ROWS / GRAM_EACH;
static_assert(GRAM_THREADS_ACROSS * GRAM_THREADS_DOWN == MOST_WARPS * WARP, "a thread for each 4×4 entries");

struct GramTiles {
  double left[GRAM_DEPTH][GRAM_ROWS + 1], right[GRAM_DEPTH][GRAM_COLUMNS + 1];
};

// Copies rows [lo, hi) of some columns to shared memory, with zeros beyond them. column(j) is null past the last.
template <int WIDTH, class Column> __device__ __forceinline__ void stage_rows(double (&to)[GRAM_DEPTH][WIDTH + 1], int lo, int hi, Column column) {
  constexpr int AT_ONCE = MOST_WARPS * WARP / GRAM_DEPTH;
  const int row = threadIdx.x % GRAM_DEPTH, first = threadIdx.x / GRAM_DEPTH;
  double entries[WIDTH / AT_ONCE];  // all are loaded before any is stored, so that the loads overlap
#pragma unroll
  for (int e = 0; e < WIDTH / AT_ONCE; e++) {
    const double* from = column(first + e * AT_ONCE);
    entries[e] = from && lo + row < hi ? from[lo + row] : 0;
  }
#pragma unroll
  for (int e = 0; e < WIDTH / AT_ONCE; e++) to[row][first + e * AT_ONCE] = entries[e];
}

// For the columns i in the places from k on, and every column j, sums c[r][i]·c[r][j] over the rows r in [lo, hi).
// For k = 0 that is G. Later it is taken from G. With `upper`, the rows under the diagonal are zero, and are left out.
__device__ __noinline__ void update_gram(Group group, const Columns c, double* gram, int k, int lo, int hi, bool upper) {
  GramTiles& tiles = *reinterpret_cast<GramTiles*>(shared_memory<double>() + MOST_WARPS);
  const int across = (c.total + GRAM_COLUMNS - 1) / GRAM_COLUMNS;
  const int down = (c.n - k + GRAM_ROWS - 1) / GRAM_ROWS;
  const int y = threadIdx.x / GRAM_THREADS_ACROSS, x = threadIdx.x % GRAM_THREADS_ACROSS;
  group.sync();
  for (int tile = group.rank; tile < across * down; tile += group.blocks) {
    const int top = k + tile / across * GRAM_ROWS, left = tile % across * GRAM_COLUMNS;
    const int end = upper ? min(hi, min(top + GRAM_ROWS, left + GRAM_COLUMNS)) : hi;
    double* rows[GRAM_EACH];                 // of G; null past the last
    double sums[GRAM_EACH][GRAM_EACH] = {};  // minus the entries of G, so that loading them overlaps the staging
#pragma unroll
    for (int a = 0; a < GRAM_EACH; a++) {
      const int place = top + y + a * GRAM_THREADS_DOWN;
      rows[a] = place < c.n ? gram + static_cast<long long>(c.order[place]) * c.total : nullptr;
#pragma unroll
      for (int b = 0; b < GRAM_EACH; b++) {
        const int j = left + x + b * GRAM_THREADS_ACROSS;
        if (k > 0 && rows[a] && j < c.total) sums[a][b] = -rows[a][j];
      }
    }
    for (int first = lo; first < end; first += GRAM_DEPTH) {
      stage_rows<GRAM_ROWS>(tiles.left, first, end, [&](int i) { return top + i < c.n ? c.at(top + i) : nullptr; });
      stage_rows<GRAM_COLUMNS>(tiles.right, first, end, [&](int j) { return left + j < c.total ? c.column(left + j) : nullptr; });
      __syncthreads();
#pragma unroll 4
      for (int r = 0; r < GRAM_DEPTH; r++)
#pragma unroll
        for (int a = 0; a < GRAM_EACH; a++)
#pragma unroll
          for (int b = 0; b < GRAM_EACH; b++)
            sums[a][b] = fma(tiles.left[r][y + a * GRAM_THREADS_DOWN], tiles.right[r][x + b * GRAM_THREADS_ACROSS], sums[a][b]);
      __syncthreads();
    }
#pragma unroll
    for (int a = 0; a < GRAM_EACH; a++)
#pragma unroll
      for (int b = 0; b < GRAM_EACH; b++) {
        const int j = left + x + b * GRAM_THREADS_ACROSS;
        if (rows[a] && j < c.total) rows[a][j] = k > 0 ? -sums[a][b] : sums[a][b];
      }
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

// What factor_by_gram takes from an arena: G, and a second order and keys.
constexpr long long gram_words(long long n, long long total) { return n * total + total + n; }

// factor_by_reflectors, but it leaves only the rows of R. Every block chooses each pivot for itself, so a step needs only
// one barrier of the group. For that, two orders and two sets of keys take turns.
__device__ __noinline__ int factor_by_gram(Group group, Columns c, Arena arena, bool upper, Pivoting p) {
  int* const final_order = c.order;
  double* const squares = c.tau;  // by column
  double* const gram = arena.take<double>(static_cast<long long>(c.n) * c.total);
  Columns next = c;
  next.order = arena.take<int>(c.total);
  next.keys = arena.take<double>(c.n);

  update_gram(group, c, gram, 0, 0, c.rows, upper);
  for (int j = group.thread(); j < c.n; j += group.threads()) {
    squares[j] = gram[static_cast<long long>(j) * c.total + j];
    set_key(c, j, squares[j], p);
  }
  group.sync();
  const int steps = min(c.rows, c.n);
  int k = 0;
  for (; k < steps; k++) {
    const int first = k - k % PANEL;
    if (k == first && k > 0) update_gram(group, c, gram, k, k - PANEL, k, false);
    double largest;
    const int best = best_place(c, k, p, largest);
    if (largest <= p.tolerance) break;
    eliminate_row(group, c, next, gram, squares, first, k, best, p);
    exchange(c.order, next.order);
    exchange(c.keys, next.keys);
    group.sync();
  }
  if (c.order != final_order)
    for (int place = group.thread(); place < c.total; place += group.threads()) final_order[place] = c.order[place];
  group.sync();
  return k;
}
