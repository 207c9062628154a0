// unblocked: one reflector at a time over the whole matrix, as in the textbook.
//
// Each column costs two launches, and three passes over all that lies below and to its right:
// about one operation for each byte moved, so memory sets the pace.
//
// Data: everything stays in global memory. One block makes the reflector; then a block for every
// 32 columns applies it. Views start at the pivot.
// Barriers: those of the sums (panels/global_reflectors.cuh). The end of a launch orders the rest.
// Limits: none.
#include "lib/deflation.cuh"
#include "panels/global_reflectors.cuh"

extern "C" __global__ void __launch_bounds__(1024) unblocked_form(Batch<real> h, Batch<real> tau, int rows, Stopped stopped) {
  const long long matrix = blockIdx.x;
  if (stopped(matrix)) return;
  const real result = form_reflector(h.row(matrix, 0), h.row_stride, rows);
  if (threadIdx.x == 0) tau(matrix, 0, 0) = result;
}

// `columns` counts those to the right of the pivot.
extern "C" __global__ void __launch_bounds__(1024) unblocked_apply(Batch<real> h, Batch<real> tau, int rows, int columns, Stopped stopped) {
  const int tiles = (columns - 1) / WARP + 1, first = blockIdx.x % tiles * WARP;
  const long long matrix = blockIdx.x / tiles;
  if (stopped(matrix)) return;
  real* pivot = h.row(matrix, 0);
  apply_reflector(pivot, tau(matrix, 0, 0), pivot + 1 + first, h.row_stride, rows, columns - first);
}
