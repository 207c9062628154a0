// Moves a tile (tile/tile.cuh) between global memory and registers.
//
// A team with few column groups would touch a row a few bytes at a time, which wastes most of each
// transaction. If the matrices lie end to end, they can pass through shared memory instead, each in a
// sheet of SHEET entries, and a warp copies all of its own as one run. SHEET is 0 for the direct way.
#pragma once
#include "tile/tile.cuh"
#include "ptx/async_copy.cuh"

constexpr int ENTRIES = TILE_ROWS * TILE_COLUMNS;
constexpr int COPIERS = TEAM < WARP ? WARP : TEAM, COPIED = COPIERS / TEAM;  // the threads and matrices of one run
static_assert(SHEET == 0 || SHEET == ENTRIES || (ENTRIES % PER_VECTOR == 0 && SHEET % PER_VECTOR == 0), "padding cuts no packet");

// Calls copy(in the sheets, in global memory) on this thread's share of a run: in packets if both are aligned.
template <class F> __device__ __forceinline__ void each_of_run(real* sheets, Batch<real> global, Seat seat, int batch, F copy) {
  const long long first = seat.matrix - seat.team % COPIED;
  real *near = sheets + (seat.team - seat.team % COPIED) * SHEET, *far = global.data + first * ENTRIES;
  const int count = first + COPIED <= batch ? COPIED * ENTRIES : max(int(batch - first), 0) * ENTRIES;
  const bool aligned = (reinterpret_cast<unsigned long long>(far) | (near - sheets) * sizeof(real)) % sizeof(Packet) == 0;
  const int in_packets = aligned ? count - count % PER_VECTOR : 0;
  const auto place = [&](unsigned e) { return near + (e + e / ENTRIES * (SHEET - ENTRIES)); };
#pragma unroll 4
  for (int e = threadIdx.x % COPIERS * PER_VECTOR; e < in_packets; e += COPIERS * PER_VECTOR)
    copy(reinterpret_cast<Packet*>(place(e)), reinterpret_cast<Packet*>(far + e));
#pragma unroll 4
  for (int e = in_packets + threadIdx.x % COPIERS; e < count; e += COPIERS) copy(place(e), far + e);
}

// A spare team, past the end of the batch, keeps step with its warp on zeros.
__device__ __forceinline__ void load_tile(real (&a)[COLUMNS][ROWS], Batch<real> from, real* sheets, Seat seat, int batch) {
  if constexpr (SHEET > 0) {
    each_of_run(sheets, from, seat, batch, [](auto* near, auto* far) { copy_async<sizeof(*near)>(near, far); });
    commit_copies();
    await_copies<0>();
    sync_team();
  }
  const auto load = [&](int r, int c, real entry) { a[c][r] = entry; };
  if (TEAMS > 1 && seat.matrix >= batch) return;
  if constexpr (SHEET > 0) seat.each_entry(sheets + seat.team * SHEET, TILE_COLUMNS, load);
  else seat.each_entry(from.row(seat.matrix, 0), from.row_stride, load);
}

__device__ __forceinline__ void store_tile(const real (&a)[COLUMNS][ROWS], Batch<real> to, real* sheets, Seat seat, int batch) {
  const auto store = [&](int r, int c, real& entry) { entry = a[c][r]; };
  if constexpr (SHEET > 0) {
    seat.each_entry(sheets + seat.team * SHEET, TILE_COLUMNS, store);
    sync_team();
    each_of_run(sheets, to, seat, batch, [](auto* near, auto* far) { *far = *near; });
  } else if (seat.matrix < batch) {
    seat.each_entry(to.row(seat.matrix, 0), to.row_stride, store);
  }
}
