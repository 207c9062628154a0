// How the blocks that share a panel's rows add up their sums, once for each column (see row_panel.cu).
//
// A matrix has two mailboxes, which the columns use in turn. Each has a line of letters (ptx/letter.cuh) for the
// pivot's row, and one for every block's sums. A block posts for column j+2 only when it has everyone's letters for j+1,
// which they posted after reading those for j, so no letter is overwritten unread.
//
// The letters of column j are stamped j + 1. The mailboxes start as zeros and are never cleared. A launch takes at least
// ROUND columns, so the stamps that it leaves behind are not those with which the next one starts.
#pragma once
#include "panels/row_tile.cuh"
#include "ptx/letter.cuh"

using Line = float[WIDTH];

struct Exchange {
  using Slot = Letter[2][WIDTH];  // a line of each mailbox
  Slot* slots;                    // for the pivot's row, and then for each block
  int rank, blocks;

  // The first WIDTH threads each post one of the block's sums. The first block has the pivot's row.
  __device__ __forceinline__ void post(unsigned j, float sum, const Line& pivot_row) const {
    slots[1 + rank][j % 2][threadIdx.x].post(sum, j + 1);
    if (rank == 0) slots[0][j % 2][threadIdx.x].post(pivot_row[threadIdx.x], j + 1);
  }

  // Each team of WIDTH threads waits for the letters of some blocks, and leaves their total in a line of `sums`.
  // The order of the additions is the same in all blocks, so they agree to the bit.
  __device__ __forceinline__ void collect(unsigned j, Line* sums, Line& pivot_row) const {
    constexpr int IN_FLIGHT = 4;
    const unsigned team = threadIdx.x / WIDTH, teams = blockDim.x / WIDTH, k = threadIdx.x % WIDTH;
    const Letter nothing = {static_cast<unsigned long long>(j + 1) << 32};
    float total = 0;
#pragma unroll 1
    for (int first = team * IN_FLIGHT; first < blocks; first += teams * IN_FLIGHT) {
      const Slot* mine = slots + first;
      const bool reads_pivot = first == 0 && rank > 0;
      Letter seen[1 + IN_FLIGHT];
      bool complete;
      do {
        complete = true;
#pragma unroll
        for (int i = 0; i <= IN_FLIGHT; i++) {
          const bool wanted = i == 0 ? reads_pivot : first + i <= blocks;
          seen[i] = wanted ? mine[i][j % 2][k].peek() : nothing;
        }
#pragma unroll
        for (int i = 0; i <= IN_FLIGHT; i++) complete &= seen[i].stamp() == j + 1;
      } while (!complete);
      total += (seen[1].number() + seen[2].number()) + (seen[3].number() + seen[4].number());
      if (reads_pivot) pivot_row[k] = seen[0].number();
    }
    sums[team][k] = total;
  }
};
