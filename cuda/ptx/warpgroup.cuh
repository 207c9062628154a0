// Tensor-core products of a warpgroup, which is four adjacent warps. Only Hopper has them, under the target sm_90a.
//
// The left operand and the result are in registers. Warp w has their rows from 16w on, laid out as in mma.cuh, with a
// piece of the result for each 8 columns. The tensor cores read the right operand from shared memory by themselves,
// in 8×8 blocks of 128 bytes, while the warps go on.
#pragma once
#include "ptx/basic.cuh"

constexpr int WARPGROUP = 128;

// A barrier of the warpgroup alone.
__device__ __forceinline__ void warpgroup_sync() { asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / WARPGROUP), "n"(WARPGROUP) : "memory"); }

// A block starts with the same number of registers for every thread. Whole warpgroups can hand some back, for others to claim.
template <int KEPT> __device__ __forceinline__ void release_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(KEPT)); }
template <int WANTED> __device__ __forceinline__ void claim_registers() { asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(WANTED)); }

// Comes after the registers of the following products have been written.
__device__ __forceinline__ void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// Where a right operand starts in shared memory, in units of 16 bytes.
struct RightOperand {
  unsigned units;

  static __device__ __forceinline__ RightOperand at(const void* b) { return {shared_address(b) % 0x40000 / 16}; }
  __device__ __forceinline__ RightOperand after(int bytes) const { return {units + bytes / 16}; }
};

// Starts d += a·b, or d = a·b unless `adds`, for a 64×16 and b 16×64 in float16. b's blocks lie INNER_BYTES apart along
// the 16, and OUTER_BYTES apart along the 64. With BY_ROWS a block holds 8 of b's rows in turn, and otherwise 8 columns.
template <bool BY_ROWS, int INNER_BYTES, int OUTER_BYTES>
__device__ __forceinline__ void start_product(float (&d)[8][4], const unsigned (&a)[4], RightOperand b, bool adds) {
  const unsigned low = b.units + (INNER_BYTES / 16 << 16);
  const unsigned long long descriptor = low | static_cast<unsigned long long>(OUTER_BYTES / 16) << 32;
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %37, 0;"
      " wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16"
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
      " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
      " {%32, %33, %34, %35}, %36, p, 1, 1, %38;}"
      : "+f"(d[0][0]), "+f"(d[0][1]), "+f"(d[0][2]), "+f"(d[0][3]), "+f"(d[1][0]), "+f"(d[1][1]), "+f"(d[1][2]), "+f"(d[1][3]), "+f"(d[2][0]),
        "+f"(d[2][1]), "+f"(d[2][2]), "+f"(d[2][3]), "+f"(d[3][0]), "+f"(d[3][1]), "+f"(d[3][2]), "+f"(d[3][3]), "+f"(d[4][0]), "+f"(d[4][1]),
        "+f"(d[4][2]), "+f"(d[4][3]), "+f"(d[5][0]), "+f"(d[5][1]), "+f"(d[5][2]), "+f"(d[5][3]), "+f"(d[6][0]), "+f"(d[6][1]), "+f"(d[6][2]),
        "+f"(d[6][3]), "+f"(d[7][0]), "+f"(d[7][1]), "+f"(d[7][2]), "+f"(d[7][3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(int(adds)), "n"(int(BY_ROWS)));
}

// Waits for the products that have been started, whose result is d.
__device__ __forceinline__ void await_products(float (&d)[8][4]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int i = 0; i < 32; i++) asm volatile("" : "+f"(d[i / 4][i % 4])::"memory");  // the compiler must not read d earlier
}
