// Adds up a square over the teams of a cluster, and gives every team the same bits.
//
// First a block's two teams swap halves, so that each has the block's sum of four pieces. Then:
//
//   one block    The teams swap those sums.
//   two blocks   So do the blocks. Two buffers take turns, since a block can be one join ahead of the other.
//   more         Each piece goes to one block, which adds it up in the blocks' order, and sends the total to all.
//                No barrier guards those buffers: whoever has the total knows that all the parts have been read, and
//                the next total needs everyone's next part.
#pragma once
#include "resident/team.cuh"

constexpr int HALF = PIECES / 2;
using Half = float4[HALF];

// Team 0 gets the first half of the pieces, and team 1 the second.
__device__ __forceinline__ void add_teams(Half& half, const Square& x, int side, JoinMemory& memory) {
  const int thread = threadIdx.x % WARPGROUP;
#pragma unroll
  for (int i = 0; i < HALF; i++) {
    const float4 first = piece_of(x, i), second = piece_of(x, HALF + i);
    half[i] = side == 0 ? first : second;
    memory.total[(1 - side) * HALF + i][thread] = side == 0 ? second : first;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < HALF; i++) half[i] = add(half[i], memory.total[side * HALF + i][thread]);
}

// Piece i belongs to block i·blocks / PIECES. The remainder of that division is where the blocks' parts of it start.
__device__ __forceinline__ int owner_of(unsigned piece, int blocks) { return piece * blocks / PIECES; }
__device__ __forceinline__ SharedPiece* parts_of(unsigned piece, int blocks, JoinMemory& memory) {
  return memory.of_blocks + piece * blocks % PIECES;
}

// Leaves the sum over three blocks or more in memory.total.
__device__ __forceinline__ void add_blocks(const Half& half, const Team& team, int blocks, int turn, JoinMemory& memory) {
  MBarrier &gathered = memory.arrived[0], &summed = memory.arrived[1];
  const int thread = threadIdx.x % WARPGROUP;
  const unsigned owned = __ballot_sync(ALL_LANES, owner_of(threadIdx.x % WARP, blocks) == team.rank);  // a bit for each piece
  const int first_owned = __ffs(owned) - 1, end_owned = first_owned + __popc(owned);
  if (threadIdx.x == 0) {
    gathered.arrive_expecting((end_owned - first_owned) * blocks * sizeof(SharedPiece));
    summed.arrive_expecting(sizeof(memory.total));
  }
#pragma unroll
  for (int i = 0; i < HALF; i++) {
    const int piece = team.side * HALF + i;
    send_to_peer(&parts_of(piece, blocks, memory)[team.rank][thread], half[i], &gathered, owner_of(piece, blocks));
  }
  __syncthreads();  // memory.total has been read; the wait hides behind the sends
  gathered.wait(turn % 2);

#pragma unroll 1
  for (int piece = first_owned + team.side; piece < end_owned; piece += TEAMS) {
    const SharedPiece* parts = parts_of(piece, blocks, memory);
    float4 sum = parts[0][thread];
#pragma unroll
    for (int block = 1; block < MAX_BLOCKS; block++)
      if (block < blocks) sum = add(sum, parts[block][thread]);
#pragma unroll
    for (int block = 0; block < MAX_BLOCKS; block++)
      if (block < blocks) send_to_peer(&memory.total[piece][thread], sum, &summed, block);
  }
  summed.wait(turn % 2);
}

__device__ __forceinline__ void send_to_other_block(const Half& half, const Team& team, int turn, JoinMemory& memory) {
  MBarrier& arrived = memory.arrived[turn % 2];
  if (threadIdx.x == 0) arrived.arrive_expecting(sizeof(memory.total));
#pragma unroll
  for (int i = 0; i < HALF; i++)
    send_to_peer(&memory.of_peer[turn % 2][team.side * HALF + i][threadIdx.x % WARPGROUP], half[i], &arrived, 1 - team.rank);
}

__device__ __forceinline__ void add_other_block(Square& x, int turn, JoinMemory& memory) {
  memory.arrived[turn % 2].wait(turn / 2 % 2);
#pragma unroll
  for (int i = 0; i < PIECES; i++) set_piece(x, i, add(piece_of(x, i), memory.of_peer[turn % 2][i][threadIdx.x % WARPGROUP]));
}

// `turn` is the number of joins so far.
__device__ __forceinline__ void join(Square& x, const Team& team, int blocks, int turn, JoinMemory& memory) {
  const int thread = threadIdx.x % WARPGROUP;
  Half half;
  add_teams(half, x, team.side, memory);
  if (blocks > 2) {
    add_blocks(half, team, blocks, turn, memory);
  } else {
    if (blocks == 2) send_to_other_block(half, team, turn, memory);
#pragma unroll
    for (int i = 0; i < HALF; i++) memory.total[team.side * HALF + i][thread] = half[i];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < PIECES; i++) set_piece(x, i, memory.total[i][thread]);
  __syncthreads();  // memory.total is free
  if (blocks == 2) add_other_block(x, turn, memory);
}
