// A cover of a batch of any shape, for kernels that only stream through memory.
//
// A block takes a strip of `width` columns and a slab of rows from each of `group` matrices.
// `lanes` threads share a column and take its rows in turn, so a warp's addresses are adjacent
// whether the matrices are wide, narrow or tiny.
#pragma once
#include "lib/matrix.cuh"

constexpr int TILE_THREADS = 256;
constexpr int TILE_UNROLL = 8;  // the loads that each thread has in flight

struct Tiles {
  int matrices, rows, columns;
  int width, lanes, group;
  int strips, slabs, slab_rows;
};

// One thread's share: rows first, first + step, ... below `end` of one column.
struct Walk {
  long long matrix, first, end;
  int column, step;
  int team;     // the same for the threads of a block that share a column; under TILE_THREADS
  bool active;  // false if the thread has no column
  bool leads;   // true for one active thread of each team

  __device__ __forceinline__ explicit Walk(const Tiles& t) {
    const int place = threadIdx.x % t.width, lane = threadIdx.x / t.width % t.lanes, member = threadIdx.x / t.width / t.lanes;
    const long long top = static_cast<long long>(blockIdx.x / t.strips % t.slabs) * t.slab_rows;
    matrix = static_cast<long long>(blockIdx.x / t.strips / t.slabs) * t.group + member;
    column = blockIdx.x % t.strips * t.width + place;
    team = member * t.width + place;
    active = member < t.group && matrix < t.matrices && column < t.columns;
    leads = active && lane == 0;
    first = top + lane;
    step = t.lanes;
    end = !active ? 0 : top + t.slab_rows < t.rows ? top + t.slab_rows : t.rows;
  }

  // Calls visit(row, entry) down the column. The entries are loaded several at a time, before
  // any of their visits, which may therefore overwrite them.
  template <class Visit> __device__ __forceinline__ void over(Batch<real> source, Visit visit) const {
    for (long long row = first; row < end; row += TILE_UNROLL * step) {
      real entry[TILE_UNROLL];
#pragma unroll
      for (int i = 0; i < TILE_UNROLL; i++) entry[i] = row + i * step < end ? source(matrix, row + i * step, column) : real(0);
#pragma unroll
      for (int i = 0; i < TILE_UNROLL; i++)
        if (row + i * step < end) visit(row + i * step, entry[i]);
    }
  }
};
