// The ways in which threads wait for one another: within a warp, a block and a cluster.
#include <bit>
#include <utility>

#include "grid.h"

namespace cudasim {
namespace {

// Ends the meeting at which `lane` waits if all its live lanes have come, and returns them.
unsigned conclude(Warp& warp, int lane) {
  const unsigned mask = warp.mask[lane], party = mask & warp.alive;
  if ((warp.meeting & party) != party) return 0;
  void* lanes[32];
  bool same_mask = true, same_instruction = true;
  for (int l = 0; l < 32; l++) {
    const bool present = party >> l & 1;
    lanes[l] = present ? warp.operands[l] : nullptr;
    same_mask &= !present || warp.mask[l] == mask;
    same_instruction &= !present || warp.combine[l] == warp.combine[lane];
  }
  if (!same_mask) return 0;
  if (!same_instruction) fault("the lanes of mask %08x wait at different warp instructions", mask);
  if (warp.combine[lane]) warp.combine[lane](lanes);
  warp.meeting &= ~party;
  return party;
}

// Opens a barrier if all its threads have come.
bool try_open(Block& block, int id) {
  Barrier& barrier = block.barriers[id];
  if (barrier.arrived == 0 || barrier.arrived < (barrier.expected ? barrier.expected : block.alive)) return false;
  barrier = {0, 0, 0, barrier.votes};
  for (int w = 0; w < block.warp_count; w++) block.warps[w].ready |= std::exchange(block.warps[w].at_barrier[id], 0);
  note_progress();
  return true;
}

void try_open(Cluster& cluster) {
  if (cluster.arrived > 0 && cluster.arrived == cluster.alive) cluster = {cluster.alive, 0, cluster.generation + 1};
}

void count_arrival(int id, int threads, bool vote) {
  if (id < 0 || id >= BARRIERS || threads % 32) fault("barrier %d for %d threads: ids are 0 to 15, and counts whole warps", id, threads);
  Barrier& barrier = self().home->barriers[id];
  if (barrier.arrived > 0 && barrier.expected != threads) fault("barrier %d expects %d threads here and %d elsewhere", id, threads, barrier.expected);
  barrier = {barrier.arrived + 1, threads, barrier.votes + vote, barrier.last_votes};
  try_open(*self().home, id);
}

// Waits like suspend, but goes straight on if the thread has been woken already.
void await_wakeup(Warp& warp, unsigned bit) {
  if (warp.ready & bit) warp.ready &= ~bit;
  else suspend();
}

struct Exchange {
  unsigned long long value, result;
  unsigned source;
};

}  // namespace

void yield() {
  self().warp->polling |= 1u << here->lane;
  suspend();
}

void meet(unsigned mask, void* operands, Combine combine) {
  Warp& warp = *self().warp;
  const unsigned lane = here->lane, bit = 1u << lane;
  if (!(mask & bit)) fault("lane %u is not in its own mask %08x", lane, mask);
  warp.operands[lane] = operands;
  warp.combine[lane] = combine;
  warp.mask[lane] = mask;
  warp.meeting |= bit;
  if (!(mask & warp.alive & ~warp.meeting)) warp.ready |= conclude(warp, lane);
  await_wakeup(warp, bit);
}

unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source_lane) {
  Exchange mine{value, 0, source_lane};
  meet(mask, &mine, [](void* const* lanes) {
    for (int l = 0; l < 32; l++)
      if (auto* to = static_cast<Exchange*>(lanes[l])) to->result = lanes[to->source] ? static_cast<Exchange*>(lanes[to->source])->value : ~0ull;
  });
  return mine.result;
}

unsigned ballot(unsigned mask, bool vote) {
  unsigned mine = vote;
  meet(mask, &mine, [](void* const* lanes) {
    unsigned votes = 0;
    for (int l = 0; l < 32; l++)
      if (lanes[l]) votes |= *static_cast<unsigned*>(lanes[l]) << l;
    for (int l = 0; l < 32; l++)
      if (lanes[l]) *static_cast<unsigned*>(lanes[l]) = votes;
  });
  return mine;
}

int barrier_sync(int id, int threads, bool vote) {
  Thread& me = self();
  me.warp->at_barrier[id % BARRIERS] |= 1u << me.lane;
  count_arrival(id, threads, vote);
  // The last to arrive goes to the back of the queue, so that the chosen order holds after the barrier too.
  if (me.warp->ready >> me.lane & 1) me.warp->polling |= std::exchange(me.warp->ready, 0);
  suspend();
  return me.home->barriers[id].last_votes;
}

// The instruction counts whole warps, so no lane may run ahead and arrive twice.
void barrier_arrive(int id, int threads) {
  meet(~0u, nullptr, nullptr);
  count_arrival(id, threads, false);
}

void cluster_arrive() {
  Cluster& cluster = *self().home->cluster;
  if (self().cluster_arrivals++ != cluster.generation) fault("a second arrival at the cluster's barrier with no wait between");
  cluster.arrived++;
  try_open(cluster);
}

void cluster_wait() {
  wait_until([&me = self()] { return me.home->cluster->generation == me.cluster_arrivals; });
}

void retire() {
  Thread& me = self();
  Warp& warp = *me.warp;
  Cluster& cluster = *me.home->cluster;
  commit_copies();
  await_copies(0);
  warp.alive &= ~(1u << me.lane);
  for (unsigned rest = warp.meeting; rest; rest &= (rest - 1) & warp.meeting) warp.ready |= conclude(warp, std::countr_zero(rest));
  if (--me.home->alive == 0 && !release_shared(me.shared, me.shared_bytes)) fault("the block wrote outside its %u bytes of shared memory", me.shared_bytes);
  try_open(*me.home, 0);
  cluster.alive--;
  cluster.arrived -= me.cluster_arrivals != cluster.generation;
  try_open(cluster);
  note_progress();
}

}  // namespace cudasim
