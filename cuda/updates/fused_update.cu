// fused-update: all three products of an update in one kernel, so W never leaves the chip.
//
// Data: a block has 64 columns of C, and passes over their rows twice, 64 at a time: down for
// W = VᵀC, and after W = TᵀW back up for C −= V·W, starting with the rows that the cache still holds.
// V is read in place from H, under a mask that supplies its ones and zeros. Operands are split for
// the tensor cores as they leave shared memory. The first update reads A, scales it and writes H.
// Barriers: two a chunk, around the product, because rows are staged and multiplied by different threads.
// Limits: at most WIDTH reflectors. PROJECT and APPLY are the modes of the two large products.
#include "updates/block_product.cuh"
#include "lib/deflation.cuh"
#include "lib/scaling.cuh"

constexpr int CHUNK = 64, TILE = PRODUCT_COLUMNS, THREADS = PRODUCT_THREADS;
constexpr int PAD = 4;  // puts the rows that a warp's fragments come from in different banks

// Its size is that of schedule.FusedBytes.
struct Shared {
  real v[CHUNK][WIDTH + PAD], c[CHUNK][TILE + PAD], w[WIDTH][TILE + PAD];
};

// The views of V and C start at the row of the first pivot.
struct Update {
  Batch<real> v, t, from, to;
  Scales scales;
  Stopped stopped;
  int rows, width, columns, first_column;
  bool reads_input;
};

// A thread's share of a chunk that has COLUMNS columns: one column of every STEP-th row.
template <int COLUMNS> struct Share {
  static constexpr int STEP = THREADS / COLUMNS, COUNT = CHUNK / STEP;
  real entries[COUNT];

  static __device__ __forceinline__ int column() { return threadIdx.x % COLUMNS; }

  // Calls visit(row within the chunk, entry).
  template <class Visit> __device__ __forceinline__ void each(Visit visit) {
#pragma unroll
    for (int r = 0; r < COUNT; r++) visit(int(threadIdx.x / COLUMNS) + r * STEP, entries[r]);
  }

  // Reads the chunk that starts at `corner`, with zeros beyond `rows` and `columns`.
  __device__ __forceinline__ Share(const real* corner, long long stride, int rows, int columns) {
    const int height = column() < columns ? rows : 0;
    each([&](int i, real& entry) { entry = i < height ? corner[i * stride + column()] : 0; });
  }
};

template <class Mode> __device__ __forceinline__ void stage_v(const Update& u, long long matrix, int first, Shared& shared) {
  Share<WIDTH> v(u.v.row(matrix, first), u.v.row_stride, u.rows - first, u.width);
  const int j = v.column();
  v.each([&](int i, real entry) { shared.v[i][j] = Mode::V_SCALE * (first + i > j ? entry : first + i == j && j < u.width); });
}

extern "C" __global__ void __launch_bounds__(THREADS) fused_update(const __grid_constant__ Update u) {
  const int tiles = (u.columns - 1) / TILE + 1, left = blockIdx.x % tiles * TILE, columns = u.columns - left;
  const long long matrix = blockIdx.x / tiles;
  if (u.stopped(matrix)) return;
  Shared& shared = *shared_memory<Shared>();
  const int mine = Share<TILE>::column(), last_chunk = (u.rows - 1) / CHUNK;
  const Power scale(u.reads_input && mine < columns ? u.scales.exponent(matrix, u.first_column + left + mine) : 0);
  const auto read_c = [&](int first) { return Share<TILE>(&u.from(matrix, first, left), u.from.row_stride, u.rows - first, columns); };
  const auto w = [&](int k, int j) { return shared.w[k][j]; };

  // Tensor cores truncate as they accumulate, so each chunk starts from zero and joins a wider total.
  BlockProduct<WIDTH, double> total;
  for (int chunk = 0; chunk <= last_chunk; chunk++) {
    Share<TILE> c = read_c(chunk * CHUNK);
    stage_v<PROJECT>(u, matrix, chunk * CHUNK, shared);
    c.each([&](int i, real entry) { shared.c[i][mine] = scale(entry); });
    __syncthreads();
    BlockProduct<WIDTH> part;
    part.add<PROJECT, CHUNK>([&](int i, int k) { return shared.v[k][i]; }, [&](int k, int j) { return shared.c[k][j]; });
    total.each([](int, int, double& sum, real term) { sum += term; }, part);
    __syncthreads();
  }
  total.each([&](int i, int j, double sum) { shared.w[i][j] = real(sum) / PROJECT::V_SCALE; });
  __syncthreads();

  BlockProduct<WIDTH> mixed;
  mixed.add<Unsplit, WIDTH>([&](int i, int k) { return k <= i && i < u.width ? u.t(matrix, k, i) : real(0); }, w);
  __syncthreads();
  mixed.each([&](int i, int j, real entry) { shared.w[i][j] = entry; });

  for (int chunk = last_chunk; chunk >= 0; chunk--) {
    const int first = chunk * CHUNK, height = mine < columns ? u.rows - first : 0;
    Share<TILE> c = read_c(first);
    stage_v<APPLY>(u, matrix, first, shared);
    __syncthreads();
    BlockProduct<CHUNK> change;
    change.add<APPLY, WIDTH>([&](int i, int k) { return shared.v[i][k]; }, w);
    change.each([&](int i, int j, real entry) { shared.c[i][j] = entry / APPLY::V_SCALE; });
    __syncthreads();
    c.each([&](int i, real entry) {
      if (i < height) u.to(matrix, first + i, left + mine) = scale(entry) - shared.c[i][mine];
    });
  }
}
