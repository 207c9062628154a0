// grid-panel: the rows of a tall panel are split over the blocks of a cooperative launch.
//
// A reflector needs two sums over all rows: the norm of its column, and then its products with the
// other columns. But v is only a multiple of the column's tail, so the tail's own products serve,
// and they can be summed along with the norm. One pass over the rows applies reflector j and
// gathers the sums for j+1; one barrier of the grid follows.
//
// Data: a block has `slice` consecutive rows, in shared memory if they fit there and else in place
// in H. A warp takes GROUP rows at a time, and lane l their columns l, l+32, ... (SPAN of them).
// No entry is touched by two threads. Each matrix has two mailboxes in global memory, used in
// turn, with a row of sums for each block and then the pivot's row.
// Barriers: the blocks of a matrix meet once a column, on a counter that starts at zero. Barriers
// of the block order the sums over its warps before that, and over the blocks after it.
// Limits: at most 32·SPAN columns; any number of rows.
#include "lib/compensated.cuh"
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "lib/reflector.cuh"
#include "lib/warp.cuh"
#include "ptx/counter.cuh"

constexpr int MOST_WARPS = 16, GROUP = 8, WIDTH = SPAN * WARP;

// A lane's share of a row.
struct Row {
  real at[SPAN];

  // The entry in column j, for all lanes.
  __device__ __forceinline__ real entry(int j) const {
    real x = at[0];
#pragma unroll
    for (int s = 1; s < SPAN; s++) x = j >= s * WARP ? at[s] : x;
    return __shfl_sync(ALL_LANES, x, j % WARP);
  }
};

__device__ __forceinline__ int column(int s) { return s * WARP + threadIdx.x % WARP; }

// Sums rows first, first + step, ... of a table that has `count`.
__device__ __forceinline__ Row sum_rows(const real* table, int count, int first = 0, int step = 1) {
  Row sum = {};
#pragma unroll 4
  for (int i = first; i < count; i += step)
    for (int s = 0; s < SPAN; s++) sum.at[s] += table[i * WIDTH + column(s)];
  return sum;
}

__device__ __forceinline__ void post(real* table, int i, const Row& row) {
  for (int s = 0; s < SPAN; s++) table[i * WIDTH + column(s)] = row.at[s];
}

// The rows of one block: `count` of them, from the panel's row `first`.
struct Slice {
  real* data;
  long long stride;
  int first, count, width;

  // Subtracts v·wᵀ for reflector j, stores v, and returns this warp's products of the next column's
  // tail with every column. The next pivot's row goes to `pivot_row`. There is no reflector −1.
  __device__ __forceinline__ Row pass(int j, const Reflector<real>& reflector, const Row& w, real* pivot_row) const {
    CompensatedSum<real> total[SPAN];  // a slice may have millions of rows
    for (long long group = threadIdx.x / WARP * GROUP; group < count; group += blockDim.x / WARP * GROUP) {
      real* rows = data + group * stride;
      const int present = count - group, pivot = j - first - int(group);  // both count from the group's first row
      Row x[GROUP], sum = {};
#pragma unroll
      for (int r = 0; r < GROUP; r++)
        for (int s = 0; s < SPAN; s++) x[r].at[s] = r < present && is_live(s, j) ? rows[r * stride + column(s)] : 0;
#pragma unroll
      for (int r = 0; r < GROUP; r++) {
        const real tail = x[r].entry(max(j, 0)), v = r > pivot ? reflector.scale * tail : r == pivot;
        for (int s = 0; s < SPAN; s++) {
          real& entry = x[r].at[s];
          entry = column(s) != j ? fma(-v, w.at[s], entry) : r == pivot ? reflector.beta : v;
          if (r >= pivot && r < present && j >= 0 && is_live(s, j)) rows[r * stride + column(s)] = entry;
        }
        const real next = x[r].entry(j + 1);
        for (int s = 0; s < SPAN; s++) sum.at[s] = fma(r - 1 > pivot ? next : 0, x[r].at[s], sum.at[s]);
        if (r - 1 == pivot && r < present) post(pivot_row, 0, x[r]);
      }
      for (int s = 0; s < SPAN; s++) total[s].add(sum.at[s]);
    }
    Row products;
    for (int s = 0; s < SPAN; s++) products.at[s] = total[s].value;
    return products;
  }

  __device__ __forceinline__ bool is_live(int s, int j) const { return column(s) >= j && column(s) < width; }

  // Calls visit(row in the panel, column, entry) for this thread's entries.
  template <class Visit> __device__ __forceinline__ void each_entry(Visit visit) const {
    for (long long group = threadIdx.x / WARP * GROUP; group < count; group += blockDim.x / WARP * GROUP)
#pragma unroll
      for (int r = 0; r < GROUP; r++)
        for (int s = 0; s < SPAN; s++)
          if (group + r < count && is_live(s, 0)) visit(first + int(group) + r, column(s), data[(group + r) * stride + column(s)]);
  }
};

extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP, 1)
grid_panel(Panel panel, Stopped stopped, int* counters, real* mailboxes, int slice_rows, bool in_shared) {
  const int blocks = (panel.rows - 1) / slice_rows + 1, matrix = blockIdx.x / blocks, block = blockIdx.x % blocks;
  const int warp = threadIdx.x / WARP, warps = blockDim.x / WARP, first = block * slice_rows;
  real *by_warp = shared_memory<real>(), *by_block = by_warp + warps * WIDTH, *copy = by_block + warps * WIDTH;
  const Slice slice{in_shared ? copy : panel.h.row(matrix, first), in_shared ? panel.width : panel.h.row_stride,
                    first, min(slice_rows, panel.rows - first), panel.width};
  if (block == 0) copy_v_rows(panel, matrix, -panel.above, panel.above);
  if (stopped(matrix)) return copy_v_rows(panel, matrix, first, slice.count);
  if (in_shared) slice.each_entry([&](int i, int j, real& entry) { entry = panel.h(matrix, i, j); });

  Reflector<real> reflector = {};
  Row w = {};
  for (int j = 0;; j++) {
    real* mailbox = mailboxes + (2ll * matrix + j % 2) * (blocks + 1) * WIDTH;
    post(by_warp, warp, slice.pass(j - 1, reflector, w, mailbox + blocks * WIDTH));
    if (j == panel.width) break;
    __syncthreads();
    if (warp == 0) {
      post(mailbox, block, sum_rows(by_warp, warps));
      __syncwarp();
      if (threadIdx.x == 0 && blocks > 1) count_up(counters + matrix), await_count(counters + matrix, (j + 1) * blocks);
    }
    __syncthreads();
    const Row pivot_row = sum_rows(mailbox, blocks + 1, blocks);
    post(by_block, warp, sum_rows(mailbox, blocks, warp, warps));
    __syncthreads();

    // Every thread of every block adds the same numbers in the same order, so all agree.
    const Row products = sum_rows(by_block, warps);
    reflector = make_reflector(pivot_row.entry(j), products.entry(j));
    for (int s = 0; s < SPAN; s++) w.at[s] = column(s) > j ? reflector.tau * fma(reflector.scale, products.at[s], pivot_row.at[s]) : 0;
    if (block == 0 && threadIdx.x == 0) panel.tau(matrix, 0, j) = reflector.tau;
  }

  slice.each_entry([&](int i, int j, real entry) {
    if (in_shared) panel.h(matrix, i, j) = entry;
    panel.store_v(matrix, i, j, entry);
  });
}
