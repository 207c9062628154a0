// A block's walk over a rectangle.
#pragma once

// Calls visit(i, j) once for each entry. Neighbouring threads take neighbouring columns.
template <class Visit> __device__ __forceinline__ void each_entry_of(int rows, int columns, Visit visit) {
  const int across = min(columns, int(blockDim.x)), down = blockDim.x / across;
  if (threadIdx.x >= across * down) return;
  for (int j = threadIdx.x % across; j < columns; j += across)
    for (unsigned i = threadIdx.x / across; i < rows; i += down) visit(int(i), j);
}
