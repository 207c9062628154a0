// shared-panel: the panel is read once, factored in shared memory, and written once.
//
// Data: a block has one matrix's panel. A warp takes GROUP columns, and makes their dot products
// and their update in one go (lib/shared_matrix.cuh).
// Barriers: one after the load, and one a column, since the next pivot column is some warp's result.
// Limits: the panel fits in shared memory.
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "lib/shared_matrix.cuh"

// `columns` is the panel's width, plus any columns to its right that the reflectors also apply to.
extern "C" __global__ void __launch_bounds__(1024) shared_panel(Panel panel, int columns, Stopped stopped) {
  const long long matrix = blockIdx.x;
  if (stopped(matrix)) return copy_all_v(panel, matrix);

  const SharedMatrix a{panel.rows, columns};
  a.load(panel.h.row(matrix, 0), panel.h.row_stride);
  a.factor<GROUP>(panel.width);

  each_entry_of(panel.rows, columns, [&](int i, int j) {
    const real entry = a.factored(i, j, panel.width);
    panel.h(matrix, i, j) = entry;
    if (j < panel.width) panel.store_v(matrix, i, j, entry);
    if (i == 0 && j < panel.width) panel.tau(matrix, 0, j) = a.reflectors[j].tau;
  });
  copy_v_rows(panel, matrix, -panel.above, panel.above);
}
