// A few adjacent columns of a panel in the registers of a team: one stage of a pipeline.
//
// A stage applies every earlier reflector to its columns, factors them, and hands its own
// reflectors on in slots. A slot is a finished column of H from row `top` down, and then its tau.
//
// Thread r holds rows top + r, top + r + size, ... Registers cannot be indexed at run time, so
// the data move instead: finished rows and columns drop out and the rest shift up and left.
// The pivot is then always some thread's x[0][0], and the loops stay short.
#pragma once
#include "lib/panel.cuh"
#include "lib/reflector.cuh"
#include "lib/team.cuh"

template <int DOWN, int ACROSS, template <int> class Team> struct ColumnTile {
  Team<ACROSS> team;
  const Panel& panel;
  const int matrix, first;  // `first` is the leftmost column
  int top = 0;
  real x[ACROSS][DOWN];

  // The padding holds tau, and spreads the accesses of load and store over all banks.
  static __device__ __forceinline__ int height() { return DOWN * Team<ACROSS>::size(); }
  static __device__ __forceinline__ int slot_size() { return height() + WARP / ACROSS; }

  // Reads the columns. They pass through the stage's own slots, so that reads of H run along rows.
  __device__ __forceinline__ void load(real* slots) {
    const int c = team.rank() % ACROSS, step = team.size() / ACROSS;
    const int rows = first + c < panel.width ? panel.rows - team.rank() / ACROSS : 0;
    const real* from = &panel.h(matrix, team.rank() / ACROSS, first + c);
    real* to = slots + c * slot_size() + team.rank() / ACROSS;
    constexpr int IN_FLIGHT = DOWN * ACROSS / 2;
#pragma unroll 1
    for (int i = 0; i < height(); i += IN_FLIGHT * step) {
      real entry[IN_FLIGHT];
#pragma unroll
      for (int e = 0; e < IN_FLIGHT; e++, from += step * panel.h.row_stride) entry[e] = e * step < rows - i ? *from : 0;
#pragma unroll
      for (int e = 0; e < IN_FLIGHT; e++) to[i + e * step] = entry[e];
    }
    team.sync();
#pragma unroll
    for (int c = 0; c < ACROSS; c++)
#pragma unroll
      for (int i = 0; i < DOWN; i++) x[c][i] = slots[c * slot_size() + i * team.size() + team.rank()];
  }

  // Applies the reflectors from j up to `end`. await_slot(j) returns when an earlier stage has published that one.
  template <class Await> __device__ __forceinline__ void catch_up(int j, int end, Await await_slot) {
    while (j < end) {
#pragma unroll 1
      for (const int stop = min(end, top + team.size()); j < stop; j++) apply(j, await_slot(j));
      if (j == top + team.size()) retire_top_rows();
    }
  }

  __device__ __forceinline__ void apply(int j, const real* slot) {
    const int below_pivot = top + team.rank() - j;
    const real* mine = slot + team.rank();
    const real head = below_pivot > 0 ? mine[0] : below_pivot == 0, tau = slot[height()];
    real w[ACROSS] = {};
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
      const real v = i == 0 ? head : mine[i * team.size()];
#pragma unroll
      for (int c = 0; c < ACROSS; c++) w[c] = fma(v, x[c][i], w[c]);
    }
    team.sum(w);
    // This fence makes a tall tile read the slot again: it has no registers left to keep v in.
    if constexpr (sizeof(x[0]) > 64) __syncwarp();
#pragma unroll
    for (int c = 0; c < ACROSS; c++) w[c] *= -tau;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
      const real v = i == 0 ? head : mine[i * team.size()];
#pragma unroll
      for (int c = 0; c < ACROSS; c++) x[c][i] = fma(v, w[c], x[c][i]);
    }
  }

  // Factors the columns into the stage's own slots. Calls publish(c) as soon as this thread has
  // written its part of slot c, and only then applies that reflector: the next stage need not wait.
  template <class Publish> __device__ __forceinline__ void factor(real* slots, Publish publish) {
#pragma unroll 1
    for (int done = 0; done < min(ACROSS, panel.width - first); done++) {
      // One sum gives the tail's squared norm, and its products with the other columns.
      const int pivot = first + done - top, below_pivot = team.rank() - pivot;
      real w[ACROSS] = {}, pivot_row[ACROSS];
#pragma unroll
      for (int c = 0; c < ACROSS; c++) {
        pivot_row[c] = x[c][0];
#pragma unroll
        for (int i = 0; i < DOWN; i++) w[c] = fma(i > 0 || below_pivot > 0 ? x[0][i] : 0, x[c][i], w[c]);
      }
      team.sum_and_share(w, pivot_row, pivot);
      const Reflector<real> reflector = make_reflector(pivot_row[0], w[0]);

      real* slot = slots + done * slot_size();
      const real head = below_pivot > 0 ? reflector.scale * x[0][0] : below_pivot == 0;
      slot[team.rank()] = below_pivot > 0 ? head : below_pivot == 0 ? reflector.beta : x[0][0];
#pragma unroll
      for (int i = 1; i < DOWN; i++) slot[i * team.size() + team.rank()] = x[0][i] *= reflector.scale;
      if (team.rank() == 0) slot[height()] = reflector.tau;
      publish(done);

#pragma unroll
      for (int c = 1; c < ACROSS; c++) w[c] = -reflector.tau * fma(reflector.scale, w[c], pivot_row[c]);
#pragma unroll
      for (int i = 0; i < DOWN; i++) {
        const real v = i == 0 ? head : x[0][i];
#pragma unroll
        for (int c = 1; c < ACROSS; c++) x[c - 1][i] = fma(v, w[c], x[c][i]);
      }
    }
  }

  // Copies the stage's slots to H, V and tau. The team must have met since it wrote them.
  __device__ __forceinline__ void store(const real* slots) const {
    const int c = team.rank() % ACROSS, j = first + c, step = team.size() / ACROSS;
    if (j >= panel.width) return;
    const real* slot = slots + c * slot_size();
    if (team.rank() == c) panel.tau(matrix, 0, j) = slot[height()];
#pragma unroll 1
    for (int i = team.rank() / ACROSS - panel.above; i < top; i += step) panel.store_v(matrix, i, j, 0);

    int i = top + team.rank() / ACROSS;
    real *h = &panel.h(matrix, i, j), *v = &panel.v(matrix, i, j);
    constexpr int IN_FLIGHT = 2 * ACROSS;
    static_assert(DOWN % 2 == 0);
#pragma unroll 1
    while (i < panel.rows) {
      real entry[IN_FLIGHT];
#pragma unroll
      for (int e = 0; e < IN_FLIGHT; e++) entry[e] = slot[i - top + e * step];
#pragma unroll
      for (int e = 0; e < IN_FLIGHT; e++, i += step, h += step * panel.h.row_stride, v += step * panel.v.row_stride) {
        if (i < panel.rows) *h = entry[e];
        if (i < panel.rows && panel.v.data) *v = i > j ? entry[e] : i == j;
      }
    }
  }

  // Every thread's first row now belongs to R, and no later reflector changes it.
  __device__ __forceinline__ void retire_top_rows() {
#pragma unroll
    for (int c = 0; c < ACROSS; c++) {
      if (first + c < panel.width) panel.h(matrix, top + team.rank(), first + c) = x[c][0];
#pragma unroll
      for (int i = 0; i < DOWN; i++) x[c][i] = i + 1 < DOWN ? x[c][(i + 1) % DOWN] : 0;
    }
    top += team.size();
  }
};
