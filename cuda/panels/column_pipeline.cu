// column-pipeline: the pipeline of register_panel.cu with a whole block for each stage, for
// panels too tall for a warp's registers.
//
// Data: a block owns COLUMNS adjacent columns, and thread t their rows t, t + blockDim.x, ...
// (ROWS of them). The reflectors' slots are in global memory.
// Barriers: each matrix has a counter of published reflectors. A block raises it with release
// order after a barrier, and later blocks read it with acquire order. They wait for one another,
// so the launch is cooperative. Within a block, each sum over the rows takes one barrier.
// Limits: at most ROWS·MOST_THREADS rows; the counters start at zero.
#include "panels/column_tile.cuh"
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "ptx/counter.cuh"

using Tile = ColumnTile<ROWS, COLUMNS, BlockTeam>;

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1)
column_pipeline(const __grid_constant__ Panel panel, Stopped stopped, int* counters, real* all_slots) {
  const int stages = (panel.width - 1) / COLUMNS + 1;
  const int matrix = blockIdx.x / stages, first = blockIdx.x % stages * COLUMNS;
  if (stopped(matrix)) return first == 0 ? copy_all_v(panel, matrix) : void();
  real* own_slots = all_slots + 1ll * blockIdx.x * COLUMNS * Tile::slot_size();
  const real* slots = own_slots - first * Tile::slot_size();
  int* published = counters + matrix;

  Tile tile{{shared_memory<BlockTeam<COLUMNS>::Board>()}, panel, matrix, first};
  tile.load(own_slots);
  int known = 0;
  tile.catch_up(0, first, [&](int j) {
    if (j >= known) known = await_count(published, j + 1);
    return slots + j * Tile::slot_size();
  });
  tile.factor(own_slots, [&](int) {
    __syncthreads();
    if (threadIdx.x == 0) count_up(published);
  });
  tile.store(own_slots);
}
