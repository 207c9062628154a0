// register-panel: the panel lives in the registers of one block, whose warps form a pipeline.
//
// Data: a warp owns COLUMNS adjacent columns, and lane l their rows l, l+32, ... (ROWS of them).
// Shared memory has one slot and one mbarrier for each column's reflector.
// Barriers: a warp waits on a column's mbarrier, applies that reflector, and goes on to the next,
// until its own columns are due. All sums are warp shuffles, so the only block-wide barrier is
// the one that follows the mbarriers' initialisation.
// synccheck must be told how many mbarriers a block has: --num-cuda-barriers.
// Limits: at most 32·ROWS rows; the block has a warp for every COLUMNS columns.
#include "panels/column_tile.cuh"
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "ptx/mbarrier.cuh"

using Tile = ColumnTile<ROWS, COLUMNS, WarpTeam>;

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) register_panel(const __grid_constant__ Panel panel, Stopped stopped) {
  if (stopped(blockIdx.x)) return copy_all_v(panel, blockIdx.x);
  const int capacity = blockDim.x / WARP * COLUMNS, first = threadIdx.x / WARP * COLUMNS;
  real* slots = shared_memory<real>();
  real* own_slots = slots + first * Tile::slot_size();
  MBarrier* ready = reinterpret_cast<MBarrier*>(slots + capacity * Tile::slot_size());
  if (threadIdx.x < capacity) ready[threadIdx.x].init(WARP);
  __syncthreads();

  Tile tile{{}, panel, int(blockIdx.x), first};
  tile.load(own_slots);
  tile.catch_up(0, first, [&](int j) {
    ready[j].wait();
    return slots + j * Tile::slot_size();
  });
  tile.factor(own_slots, [&](int c) { ready[first + c].arrive(); });
  __syncwarp();
  tile.store(own_slots);
}
