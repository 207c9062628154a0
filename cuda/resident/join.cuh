// Adds up a square over the teams of a cluster, and gives every team the same bits.
//
//   1. A block's two teams swap halves, so that each has the block's sum of four pieces.
//   2. Piece i goes to block i % blocks, which adds it up over the blocks, in their order.
//   3. That block sends the total to all.
//
// A block that is alone needs only step 1 and a second swap. The buffers of steps 2 and 3 need no barrier before
// their next use: whoever has the total knows that all the parts have been read, and the next total needs
// everyone's next part.
#pragma once
#include "resident/team.cuh"

constexpr int HALF = PIECES / TEAMS;

__device__ __forceinline__ float4 piece_of(const Square& x, int i) { return make_float4(x.at[i][0], x.at[i][1], x.at[i][2], x.at[i][3]); }
__device__ __forceinline__ float4 add(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }

// Step 1. Team 0 gets the first half of the pieces, and team 1 the second.
__device__ __forceinline__ void add_teams(float4 (&half)[HALF], const Square& x, int side, JoinMemory& memory) {
  const int thread = threadIdx.x % WARPGROUP;
#pragma unroll
  for (int i = 0; i < HALF; i++) {
    const float4 first = piece_of(x, i), second = piece_of(x, HALF + i);
    half[i] = side == 0 ? first : second;
    memory.of_other_team[(1 - side) * HALF + i][thread] = side == 0 ? second : first;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < HALF; i++) half[i] = add(half[i], memory.of_other_team[side * HALF + i][thread]);
}

// Steps 2 and 3. `parity` is that of the number of joins so far.
__device__ __forceinline__ void add_blocks(const float4 (&half)[HALF], const Team& team, int blocks, int parity, JoinMemory& memory) {
  const int thread = threadIdx.x % WARPGROUP;
  const int owned = (PIECES - team.rank + blocks - 1) / blocks;
  if (threadIdx.x == 0) {
    memory.gathered.arrive_expecting(owned * blocks * sizeof(SharedPiece));
    memory.summed.arrive_expecting(sizeof(memory.total));
  }
#pragma unroll
  for (int i = 0; i < HALF; i++) {
    const int piece = team.side * HALF + i, owner = piece % blocks;
    send_to_peer(&memory.of_blocks[piece - owner + team.rank][thread], half[i], &memory.gathered, owner);
  }
  __syncthreads();  // step 1's buffer has been read; the wait hides behind the sends
  memory.gathered.wait(parity);

#pragma unroll 1
  for (int first = team.side * blocks; first < owned * blocks; first += TEAMS * blocks) {
    float4 sum = memory.of_blocks[first][thread];
#pragma unroll 1
    for (int block = 1; block < blocks; block++) sum = add(sum, memory.of_blocks[first + block][thread]);
#pragma unroll 1
    for (int block = 0; block < blocks; block++) send_to_peer(&memory.total[first + team.rank][thread], sum, &memory.summed, block);
  }
  memory.summed.wait(parity);
}

__device__ __forceinline__ void join(Square& x, const Team& team, int blocks, int parity, JoinMemory& memory) {
  const int thread = threadIdx.x % WARPGROUP;
  float4 half[HALF];
  add_teams(half, x, team.side, memory);
  if (blocks > 1) {
    add_blocks(half, team, blocks, parity, memory);
  } else {
#pragma unroll
    for (int i = 0; i < HALF; i++) memory.total[team.side * HALF + i][thread] = half[i];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < PIECES; i++) *reinterpret_cast<float4*>(x.at[i]) = memory.total[i][thread];
}
