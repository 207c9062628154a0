// cluster-panel: the pipeline of register_panel.cu over a cluster of two blocks, which doubles
// the registers and shared memory that a panel can use.
//
// Data: the first block holds the left half of the columns and the second the right half, each
// as register_panel.cu does. The first sends every reflector to the same slot of the second by a
// bulk copy. Once the second has applied them all, it uses those slots again for its own.
// Barriers: an mbarrier for each slot says that a block's own reflector is ready, and another,
// which the copy completes, that the first block's has arrived. The cluster meets before the first
// copy, when the slots are free and the mbarriers exist, and after the last, since a block must
// not end while a copy reads from it. The second block meets once, before it reuses the slots.
// Limits: compute capability 9.0; at most 32·ROWS rows.
#include "panels/column_tile.cuh"
#include "lib/deflation.cuh"
#include "lib/dense_v.cuh"
#include "ptx/cluster.cuh"

using Tile = ColumnTile<ROWS, COLUMNS, WarpTeam>;

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) cluster_panel(const __grid_constant__ Panel panel, Stopped stopped) {
  const int half = blockDim.x / WARP * COLUMNS, first_slot = threadIdx.x / WARP * COLUMNS;
  const int matrix = blockIdx.x / 2, slot_bytes = Tile::slot_size() * sizeof(real);
  const bool sends = cluster_rank() == 0;
  if (stopped(matrix)) return sends ? copy_all_v(panel, matrix) : void();
  real* slots = shared_memory<real>();
  real* own_slots = slots + first_slot * Tile::slot_size();
  MBarrier *ready = reinterpret_cast<MBarrier*>(slots + half * Tile::slot_size()), *arrived = ready + half;
  if (threadIdx.x < half) ready[threadIdx.x].init(WARP), arrived[threadIdx.x].init(1);

  const int left = sends ? 0 : half;  // the block's first column
  Tile tile{{}, panel, matrix, left + first_slot};
  tile.load(own_slots);
  fence_for_bulk_copy();
  cluster_sync();
  if (!sends && threadIdx.x < half) arrived[threadIdx.x].arrive_expecting(slot_bytes);

  tile.catch_up(0, min(left, panel.width), [&](int j) {
    arrived[j].wait();
    return slots + j * Tile::slot_size();
  });
  if (!sends) __syncthreads();
  tile.catch_up(left, min(tile.first, panel.width), [&](int j) {
    ready[j - left].wait();
    return slots + (j - left) * Tile::slot_size();
  });
  tile.factor(own_slots, [&](int c) {
    ready[first_slot + c].arrive();
    if (sends) fence_for_bulk_copy();
    __syncwarp();
    if (sends && threadIdx.x % WARP == 0) bulk_copy_to_peer(own_slots + c * Tile::slot_size(), slot_bytes, arrived + first_slot + c, 1);
  });
  tile.store(own_slots);
  cluster_sync();
}
