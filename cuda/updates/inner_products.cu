// XᵀY for tall X and Y, with sums that stay accurate at any height. It forms S = VᵀV, and VᵀC where
// one running sum down the rows would lose too much or leave most of the GPU idle. Any shape.
//
// Data: a block owns a TILE×TILE tile of the result over one part of the rows, and a thread 4×4
// of it. Rows pass through shared memory in chunks, while the next chunk waits in registers.
// A chunk is summed by itself and then added to the total; sum_parts.cu adds up the parts.
// Barriers: one after a chunk is stored, and one before the next overwrites it.
#include "lib/matrix.cuh"
#include "ptx/basic.cuh"

#ifndef TILE
#define TILE 64
#endif
constexpr int CHUNK = 16, SIDE = TILE / 4, THREADS = SIDE * SIDE;
constexpr int ROWS_AT_ONCE = THREADS / TILE, LOADS = CHUNK / ROWS_AT_ONCE;
static_assert(THREADS % TILE == 0 && CHUNK % ROWS_AT_ONCE == 0, "the threads load whole rows of a chunk");

// One thread's share of the chunks of one operand.
struct Loader {
  const real* next;
  long long stride;
  bool inside;
  real entry[LOADS];

  __device__ __forceinline__ Loader(Batch<real> source, long long matrix, long long top, int left, int columns)
      : next(source.row(matrix, top + threadIdx.x / TILE) + left + threadIdx.x % TILE),
        stride(ROWS_AT_ONCE * source.row_stride),
        inside(left + threadIdx.x % TILE < columns) {}

  __device__ __forceinline__ void fetch(int rows_left) {
#pragma unroll
    for (int i = 0; i < LOADS; i++, next += stride) entry[i] = inside && int(threadIdx.x) / TILE + i * ROWS_AT_ONCE < rows_left ? *next : real(0);
  }
  __device__ __forceinline__ void store(real* chunk) const {
#pragma unroll
    for (int i = 0; i < LOADS; i++) chunk[i * THREADS + threadIdx.x] = entry[i];
  }
};

// The result of part p goes to rows p·x_columns onward of `out`.
extern "C" __global__ void __launch_bounds__(THREADS)
    inner_products(Batch<real> x, Batch<real> y, Batch<real> out, int rows, int x_columns, int y_columns, int part_rows) {
  const int x_tiles = (x_columns - 1) / TILE + 1, y_tiles = (y_columns - 1) / TILE + 1, parts = (rows - 1) / part_rows + 1;
  const int x_left = blockIdx.x % x_tiles * TILE, y_left = blockIdx.x / x_tiles % y_tiles * TILE;
  const int part = blockIdx.x / x_tiles / y_tiles % parts, top = part * part_rows;
  const long long matrix = blockIdx.x / x_tiles / y_tiles / parts;
  const int own_row = threadIdx.x / SIDE * 4, own_column = threadIdx.x % SIDE * 4;

  real *x_chunk = shared_memory<real>(), *y_chunk = x_chunk + CHUNK * TILE;
  Loader x_loader(x, matrix, top, x_left, x_columns), y_loader(y, matrix, top, y_left, y_columns);
  int rows_left = min(part_rows, rows - top);
  x_loader.fetch(rows_left);
  y_loader.fetch(rows_left);
  real total[4][4] = {};
  while (rows_left > 0) {
    x_loader.store(x_chunk);
    y_loader.store(y_chunk);
    __syncthreads();
    rows_left -= CHUNK;
    x_loader.fetch(rows_left);
    y_loader.fetch(rows_left);
    real sum[4][4] = {};
#pragma unroll
    for (int k = 0; k < CHUNK; k++) {
      const auto xs = *reinterpret_cast<const Vector<real, 4>*>(x_chunk + k * TILE + own_row);
      const auto ys = *reinterpret_cast<const Vector<real, 4>*>(y_chunk + k * TILE + own_column);
#pragma unroll
      for (int e = 0; e < 16; e++) sum[e / 4][e % 4] = fma(xs.at[e / 4], ys.at[e % 4], sum[e / 4][e % 4]);
    }
#pragma unroll
    for (int e = 0; e < 16; e++) total[e / 4][e % 4] += sum[e / 4][e % 4];
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < 16; e++) {
    const int i = x_left + own_row + e / 4, j = y_left + own_column + e % 4;
    if (i < x_columns && j < y_columns) out(matrix, static_cast<long long>(part) * x_columns + i, j) = total[e / 4][e % 4];
  }
}
