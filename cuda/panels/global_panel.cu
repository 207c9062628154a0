// global-panel: one block factors a panel where it lies, in global memory.
//
// Only the narrow panel is passed over once a column, and the caches usually hold it. The rest of
// the matrix waits for one update by matrix products.
//
// Data: a block has one matrix's panel. Nothing is kept on the chip but partial sums.
// Barriers: those of the sums, and two a column where the threads change roles: they share a
// column by rows to make a reflector, and take a column each to apply it.
// Limits: none.
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "panels/global_reflectors.cuh"

extern "C" __global__ void __launch_bounds__(1024) global_panel(Panel panel, Stopped stopped) {
  const long long matrix = blockIdx.x, stride = panel.h.row_stride;
  const int reflectors = stopped(matrix) ? 0 : panel.width;
  for (int j = 0; j < reflectors; j++) {
    real* pivot = &panel.h(matrix, j, j);
    const real tau = form_reflector(pivot, stride, panel.rows - j);
    if (threadIdx.x == 0) panel.tau(matrix, 0, j) = tau;
    __syncthreads();
    for (int next = 1; j + next < panel.width; next += WARP) apply_reflector(pivot, tau, pivot + next, stride, panel.rows - j, panel.width - j - next);
    __syncthreads();
  }
  copy_all_v(panel, matrix);
}
