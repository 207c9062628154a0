// The dense V of a panel that was factored in place.
#pragma once
#include "lib/panel.cuh"
#include "lib/rectangle.cuh"

// The block writes `count` rows of V from row `first`, which may be as low as −above.
__device__ __forceinline__ void copy_v_rows(const Panel& panel, long long matrix, int first, int count) {
  if (!panel.v.data) return;
  each_entry_of(count, panel.width, [&](int i, int j) { panel.store_v(matrix, first + i, j, first + i > j ? panel.h(matrix, first + i, j) : 0); });
}

__device__ __forceinline__ void copy_all_v(const Panel& panel, long long matrix) { copy_v_rows(panel, matrix, -panel.above, panel.above + panel.rows); }
