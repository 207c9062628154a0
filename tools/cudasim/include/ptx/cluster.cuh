// The twin of cuda/ptx/cluster.cuh.
#pragma once
#include "ptx/mbarrier.cuh"

inline int cluster_rank() { return cudasim::here->cluster_rank; }

inline void cluster_sync() { cudasim::cluster_arrive(), cudasim::cluster_wait(); }

using cudasim::cluster_arrive, cudasim::cluster_wait;

inline void fence_for_bulk_copy() {}

inline void bulk_copy_to_peer(const void* place, int bytes, MBarrier* barrier, int rank) {
  if (shared_address(place) % 16 || bytes % 16) cudasim::fault("a bulk copy is not aligned to 16 bytes");
  memcpy(cudasim::peer_pointer(place, rank), place, bytes);
  cudasim::MBarrier::at(cudasim::peer_pointer(barrier, rank)).complete_bytes(bytes);
}

inline void bulk_copy(void* to, const void* from, int bytes, MBarrier* barrier) {
  if (shared_address(to) % 16 || reinterpret_cast<unsigned long>(from) % 16 || bytes % 16) cudasim::fault("a bulk copy is not aligned to 16 bytes");
  memcpy(to, from, bytes);
  barrier->state.complete_bytes(bytes);
}

inline void bulk_prefetch(const void*, int) {}

inline void send_to_peer(float4* place, float4 x, MBarrier* barrier, int rank) {
  *static_cast<float4*>(cudasim::peer_pointer(place, rank)) = x;
  cudasim::MBarrier::at(cudasim::peer_pointer(barrier, rank)).complete_bytes(sizeof x);
}

inline void store_in_peer(int* place, int x, int rank) { *static_cast<int*>(cudasim::peer_pointer(place, rank)) = x; }
