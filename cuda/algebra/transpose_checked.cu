// Transposes a batch, which turns work from the right into work from the left.
//
// Data:     a block moves one SIDE×SIDE tile through shared memory, so that it reads and writes along rows.
// Barriers: one, between the reading and the writing.
// Limits:   the input and the output must not overlap.
// Defines:  REAL; SIDE, which is blockDim.x.
#include "lib/scaling.cuh"
#include "ptx/basic.cuh"

#ifndef SIDE
#define SIDE 32
#endif
constexpr int PITCH = SIDE + 1;  // spreads a column of the tile over the banks

// `from` is rows×columns. Unless `status` is null, it marks the matrices that hold NaN or Inf.
extern "C" __global__ void transpose_checked(Batch<real> from, Batch<real> to, int* status, int rows, int columns) {
  const int across = (columns - 1) / SIDE + 1, down = (rows - 1) / SIDE + 1;
  const long long left = blockIdx.x % across * SIDE, top = blockIdx.x / across % down * SIDE, matrix = blockIdx.x / across / down;
  real* tile = shared_memory<real>();

  bool finite = true;
  for (int i = threadIdx.y; i < SIDE && top + i < rows && left + threadIdx.x < columns; i += blockDim.y) {
    const real entry = from(matrix, top + i, left + threadIdx.x);
    tile[i * PITCH + threadIdx.x] = entry;
    finite &= is_finite_key(magnitude_key(entry));
  }
  if (!finite && status) atomicOr(status + matrix, STATUS_NOT_FINITE);
  __syncthreads();

  for (int j = threadIdx.y; j < SIDE && left + j < columns && top + threadIdx.x < rows; j += blockDim.y)
    to(matrix, left + j, top + threadIdx.x) = tile[threadIdx.x * PITCH + j];
}
