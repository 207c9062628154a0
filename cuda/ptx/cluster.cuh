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

// A barrier in two halves, between which a thread can do other work. It orders only the making of MBarriers.
__device__ __forceinline__ void cluster_arrive() {
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::: "memory");
}
__device__ __forceinline__ void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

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

// Starts a copy from global to shared memory, whose bytes `barrier` counts. The places and the size are multiples of 16.
__device__ __forceinline__ void bulk_copy(void* to, const void* from, int bytes, MBarrier* barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(barrier)) : "memory");
}

// Starts to bring global memory into the L2 cache, for a bulk_copy to come.
__device__ __forceinline__ void bulk_prefetch(const void* from, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
}

// Starts to store x at the same place in block `rank`, whose `barrier` counts the bytes.
__device__ __forceinline__ void send_to_peer(float4* place, float4 x, MBarrier* barrier, int rank) {
  asm volatile(
      "{.reg .b32 to, done;"
      " mapa.shared::cluster.u32 to, %0, %2;"
      " mapa.shared::cluster.u32 done, %1, %2;"
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0  // which lacks st.async, and so has to wait for the store
      " st.shared::cluster.v4.f32 [to], {%3, %4, %5, %6};"
      " fence.acq_rel.cluster;"
      " mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [done], 16;}"
#else
      " st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, [done];}"
#endif
      ::"r"(shared_address(place)), "r"(shared_address(barrier)), "r"(rank), "f"(x.x), "f"(x.y), "f"(x.z), "f"(x.w) : "memory");
}

// Stores x at the same place in block `rank`, which can read it after the next cluster_sync.
__device__ __forceinline__ void store_in_peer(int* place, int x, int rank) {
  asm volatile("{.reg .b32 to; mapa.shared::cluster.u32 to, %0, %1; st.shared::cluster.b32 [to], %2;}"
               ::"r"(shared_address(place)), "r"(rank), "r"(x) : "memory");
}
