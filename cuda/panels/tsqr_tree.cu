// tsqr, first half: the panel's Q and R from a tree of small factorizations.
//
// Going up, each level is cut into leaves that are factored on their own, and their R factors,
// stacked, are the next level. The last has one leaf, whose R is the panel's. Going down, each leaf
// is replaced by its own Q times its rows of the level above, so the panel ends as its explicit Q.
// Blocks never wait for one another: a level costs two launches whatever the width.
//
// Data: a block has one leaf in shared memory. Going down, a warp has GROUP columns of the result
// in registers, and lane l their rows l, l+32, ...
// Barriers: one after the load, and going up one a column (lib/shared_matrix.cuh).
// Limits: a leaf has at most LEAF rows, and at least as many as columns.
#include "lib/shared_matrix.cuh"

struct Level {
  Batch<real> stack, tau, next;  // tau has a row for each leaf, and `next` has `width` rows for each
  int rows, width, leaves;
};

// Leaves differ by one row at most.
struct Leaf {
  long long matrix, index, first;
  SharedMatrix a;

  __device__ __forceinline__ explicit Leaf(const Level& level)
      : matrix(blockIdx.x / level.leaves), index(blockIdx.x % level.leaves), first(level.rows * index / level.leaves),
        a{int(level.rows * (index + 1) / level.leaves - first), level.width} {
    a.load(level.stack.row(matrix, first), level.stack.row_stride);
  }
};

extern "C" __global__ void __launch_bounds__(512) tsqr_up(Level level) {
  const Leaf leaf(level);
  leaf.a.factor<GROUP>(level.width);
  each_entry_of(leaf.a.rows, level.width, [&](int i, int j) {
    const real entry = leaf.a.factored(i, j, level.width);
    level.stack(leaf.matrix, leaf.first + i, j) = entry;
    if (i < level.width) level.next(leaf.matrix, leaf.index * level.width + i, j) = i <= j ? entry : 0;
    if (i == j) level.tau(leaf.matrix, leaf.index, j) = leaf.a.reflectors[j].tau;
  });
}

// A lane's rows of a column.
struct Column {
  real at[LEAF / WARP];

  template <class Visit> __device__ __forceinline__ void each(Visit visit) {
#pragma unroll
    for (int r = 0; r < LEAF / WARP; r++) visit(r * WARP + int(threadIdx.x % WARP), at[r]);
  }

  __device__ __forceinline__ void reflect(const Column& v, real tau) {
    real dot = 0;
#pragma unroll
    for (int r = 0; r < LEAF / WARP; r++) dot = fma(v.at[r], at[r], dot);
    const real w = tau * warp_sum(dot);
#pragma unroll
    for (int r = 0; r < LEAF / WARP; r++) at[r] = fma(-v.at[r], w, at[r]);
  }
};

extern "C" __global__ void __launch_bounds__(512) tsqr_down(Level level) {
  const Leaf leaf(level);
  const int width = level.width;
  const auto above = [&](int i, int j) { return level.leaves == 1 ? real(i == j) : level.next(leaf.matrix, leaf.index * width + i, j); };
  for (int first = threadIdx.x / WARP * GROUP; first < width; first += blockDim.x / WARP * GROUP) {
    Column q[GROUP], v;
#pragma unroll
    for (int c = 0; c < GROUP; c++) q[c].each([&](int i, real& entry) { entry = i < width && first + c < width ? above(i, first + c) : 0; });
    for (int j = width - 1; j >= 0; j--) {
      v.each([&](int i, real& entry) { entry = i > j && i < leaf.a.rows ? leaf.a(i, j) : i == j; });
#pragma unroll
      for (int c = 0; c < GROUP; c++) q[c].reflect(v, level.tau(leaf.matrix, leaf.index, j));
    }
#pragma unroll
    for (int c = 0; c < GROUP; c++)
      q[c].each([&](int i, real entry) {
        if (i < leaf.a.rows && first + c < width) level.stack(leaf.matrix, leaf.first + i, first + c) = entry;
      });
  }
}
