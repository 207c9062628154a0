// Moves a tile (tile.cuh) between global memory and registers.
//
// A team with few column groups would touch a row a few bytes at a time, which wastes most of each transaction. If the
// matrices lie end to end, they can be staged in shared memory instead: a warp copies those of all its teams as one
// run of consecutive entries, and each thread then picks its own.
//
// -D parameters: those of tile.cuh, and
//   STAGING  the entries of each matrix's staging buffer, with any padding; 0 to go directly to global memory
#pragma once
#include "ptx/async_copy.cuh"
#include "tile/tile.cuh"

constexpr int ENTRIES = TILE_ROWS * TILE_COLUMNS;
constexpr int RUN_THREADS = TEAM < WARP ? WARP : TEAM;  // the threads that copy one run
constexpr int RUN_MATRICES = RUN_THREADS / TEAM;        // the matrices in it
static_assert(STAGING == 0 || STAGING == ENTRIES || (ENTRIES % PER_PACKET == 0 && STAGING % PER_PACKET == 0), "padding cuts no packet");

// Calls copy(place in staging, place in global memory) on this thread's share of its run: in packets as far as both
// are aligned, and then entry by entry.
template <class F> __device__ __forceinline__ void each_of_run(real* staging, Batch<real> matrices, TileThread thread, int batch, F copy) {
  const long long first = thread.matrix - thread.team % RUN_MATRICES;
  real* staged = staging + (thread.team - thread.team % RUN_MATRICES) * STAGING;
  real* global = matrices.data + first * ENTRIES;
  const int count = first + RUN_MATRICES <= batch ? RUN_MATRICES * ENTRIES : max(int(batch - first), 0) * ENTRIES;
  const bool aligned = (reinterpret_cast<unsigned long long>(global) | (staged - staging) * sizeof(real)) % sizeof(Packet) == 0;
  const int in_packets = aligned ? count - count % PER_PACKET : 0;
  const auto staged_entry = [&](unsigned e) { return staged + (e + e / ENTRIES * (STAGING - ENTRIES)); };  // skips the padding
#pragma unroll 4
  for (int e = threadIdx.x % RUN_THREADS * PER_PACKET; e < in_packets; e += RUN_THREADS * PER_PACKET)
    copy(reinterpret_cast<Packet*>(staged_entry(e)), reinterpret_cast<Packet*>(global + e));
#pragma unroll 4
  for (int e = in_packets + threadIdx.x % RUN_THREADS; e < count; e += RUN_THREADS) copy(staged_entry(e), global + e);
}

// A spare team, past the end of the batch, loads nothing, and keeps step with its warp on zeros.
__device__ __forceinline__ void load_tile(real (&a)[COLUMNS][ROWS], Batch<real> from, real* staging, TileThread thread, int batch) {
  if constexpr (STAGING > 0) {
    each_of_run(staging, from, thread, batch, [](auto* staged, auto* global) { copy_async<sizeof(*staged)>(staged, global); });
    commit_copies();
    await_copies<0>();
    sync_team();
  }
  const auto load = [&](int r, int c, real entry) { a[c][r] = entry; };
  if (TEAMS > 1 && thread.matrix >= batch) return;
  if constexpr (STAGING > 0) thread.each_entry(staging + thread.team * STAGING, TILE_COLUMNS, load);
  else thread.each_entry(from.row(thread.matrix, 0), from.row_stride, load);
}

__device__ __forceinline__ void store_tile(const real (&a)[COLUMNS][ROWS], Batch<real> to, real* staging, TileThread thread, int batch) {
  const auto store = [&](int r, int c, real& entry) { entry = a[c][r]; };
  if constexpr (STAGING > 0) {
    thread.each_entry(staging + thread.team * STAGING, TILE_COLUMNS, store);
    sync_team();
    each_of_run(staging, to, thread, batch, [](auto* staged, auto* global) { *global = *staged; });
  } else if (thread.matrix < batch) {
    thread.each_entry(to.row(thread.matrix, 0), to.row_stride, store);
  }
}
