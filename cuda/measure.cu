// Finds each column's peak (lib/scaling.cuh), and marks the matrices that hold NaN or Inf.
//
// A block takes a strip of rows and blockDim.x·RUN columns; a thread takes RUN adjacent columns of
// every blockDim.y-th row. One barrier gathers the block's peaks, and integer atomics join the strips,
// so the peaks must be zero beforehand.
#include "lib/scaling.cuh"
#include "ptx/basic.cuh"

constexpr int ROWS_IN_FLIGHT = 8;

// Blocks are numbered by matrix, then strip, then tile of columns. n is a multiple of RUN.
extern "C" __global__ void measure(Batch<real> a, Scales scales, int m, int n, int strip_rows, int strips, int tiles) {
  using Entries = Vector<real, RUN>;
  const long long matrix = blockIdx.x / tiles / strips;
  const int first_row = blockIdx.x / tiles % strips * strip_rows, rows = min(strip_rows, m - first_row);
  const int column = (blockIdx.x % tiles * blockDim.x + threadIdx.x) * RUN;

  Vector<int, RUN> peak{};
  for (int i = threadIdx.y; i < rows && column < n; i += ROWS_IN_FLIGHT * blockDim.y) {
    Entries x[ROWS_IN_FLIGHT];
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++)
      x[r] = *reinterpret_cast<const Entries*>(&a(matrix, first_row + min(i + r * int(blockDim.y), rows - 1), column));
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++)
#pragma unroll
      for (int l = 0; l < RUN; l++) peak.at[l] = max(peak.at[l], magnitude_key(x[r].at[l]));
  }

  Vector<int, RUN>* peaks = shared_memory<Vector<int, RUN>>() + threadIdx.x;
  peaks[threadIdx.y * blockDim.x] = peak;
  __syncthreads();
  for (int l = threadIdx.y; l < RUN && column < n; l += blockDim.y) {
    int key = 0;
    for (int y = 0; y < blockDim.y; y++) key = max(key, peaks[y * blockDim.x].at[l]);
    atomicMax(&scales.peak(matrix, column + l), key);
    if (!is_finite_key(key)) atomicOr(scales.status + matrix, STATUS_NOT_FINITE);
  }
}
