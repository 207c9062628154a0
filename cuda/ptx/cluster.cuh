// Thread-block clusters, from compute capability 9.0 on: blocks that run at the same time and
// reach one another's shared memory.
#pragma once
#include "ptx/mbarrier.cuh"

__device__ __forceinline__ int cluster_rank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// A barrier of all threads of the cluster, which also orders their memory accesses.
__device__ __forceinline__ void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// Makes this thread's writes to shared memory visible to the copy engine.
__device__ __forceinline__ void fence_for_bulk_copy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Starts a copy of shared memory to the same place in block `rank`, whose `barrier` counts the
// bytes. The place and the size are multiples of 16. Both blocks must outlive the copy.
__device__ __forceinline__ void bulk_copy_to_peer(const void* place, int bytes, MBarrier* barrier, int rank) {
  asm volatile(
      "{.reg .b32 to, done;"
      " mapa.shared::cluster.u32 to, %0, %3;"
      " mapa.shared::cluster.u32 done, %2, %3;"
      " cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to], [%0], %1, [done];}"
      ::"r"(shared_address(place)), "r"(bytes), "r"(shared_address(barrier)), "r"(rank) : "memory");
}
