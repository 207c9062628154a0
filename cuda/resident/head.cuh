// A strip's top square, when the teams' registers hold all but that one. It spares the cluster a block.
//
// Only the first panel reaches the top square, which is then finished. So it waits in shared memory, and the first team
// takes it up twice during that panel. Both times the square of V beside it borrows the place of T.
#pragma once
#include "resident/panels.cuh"

// The head's part of Y = Vᵀ·C.
__device__ __forceinline__ Square project_head(PanelQueue& queue, Shared& shared) {
  return multiply<true>(queue.await(T_PLACE), SplitSquare<PROJECT_MODE>(shared.head.read()));
}

// C −= V·W for the head, which then waits to be stored with the rest.
__device__ __forceinline__ void finish_head(const SplitSquare<APPLY_MODE>& w, PanelQueue& queue, Shared& shared) {
  const Square change = multiply<false>(queue.await(T_PLACE), w);
  Square c = shared.head.read();
  add_multiple(c, -1 / MODE::V_SCALE, change);
  shared.head.write(c);
}
