// How the blocks that share a panel's rows add up their sums, once for each column (see row_panel.cu).
//
// A matrix has two mailboxes, which the columns use in turn. Each has a line of letters (ptx/letter.cuh) for every
// block's sums, and one for the pivot's row. A block posts for column j+2 only when it has everyone's letters for j+1,
// which they posted after reading those for j, so no letter is overwritten unread.
//
// The letters of column j are stamped j + 1. The mailboxes start as zeros and are never cleared. A launch takes at least
// ROUND columns, so the stamps that it leaves behind are not those with which the next one starts.
#pragma once
#include "panels/row_tile.cuh"
#include "ptx/letter.cuh"

using Line = float[WIDTH];

struct Exchange {
  Letter* mailboxes;  // [2][blocks + 1][WIDTH]
  int rank, blocks;

  __device__ __forceinline__ Letter& letter(int j, int line) const { return mailboxes[(j % 2 * (blocks + 1) + line) * WIDTH + threadIdx.x % WIDTH]; }

  // The first WIDTH threads each post one of the block's sums. The first block has the pivot's row.
  __device__ __forceinline__ void post(int j, float sum, const Line& pivot_row) const {
    letter(j, rank).post(sum, j + 1);
    if (rank == 0) letter(j, blocks).post(pivot_row[threadIdx.x], j + 1);
  }

  // Every WIDTH threads wait for the letters of some blocks, and leave their total in a line of `sums`.
  // The order of the additions is the same in all blocks, so they agree to the bit.
  __device__ __forceinline__ void collect(int j, Line* sums, Line& pivot_row) const {
    constexpr int IN_FLIGHT = 4;
    const int team = threadIdx.x / WIDTH, teams = blockDim.x / WIDTH;
    float total = 0;
#pragma unroll 1
    for (int first = team; first < blocks; first += IN_FLIGHT * teams) {
      const bool reads_pivot = first == 0 && rank > 0;
      Letter seen[IN_FLIGHT + 1];
      bool complete;
      do {
        const Letter nothing = {static_cast<unsigned long long>(j + 1) << 32};
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) seen[i] = first + i * teams < blocks ? letter(j, first + i * teams).peek() : nothing;
        seen[IN_FLIGHT] = reads_pivot ? letter(j, blocks).peek() : nothing;
        complete = true;
#pragma unroll
        for (int i = 0; i <= IN_FLIGHT; i++) complete &= seen[i].stamp() == j + 1;
      } while (!complete);
      total += (seen[0].number() + seen[1].number()) + (seen[2].number() + seen[3].number());
      if (reads_pivot) pivot_row[threadIdx.x] = seen[IN_FLIGHT].number();
    }
    sums[team][threadIdx.x % WIDTH] = total;
  }
};
