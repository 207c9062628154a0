// Programmatic dependent launch, from compute capability 9.0 on: a kernel's blocks take their places
// while the kernel before it still runs, which hides the gap between the two.
#pragma once

// Waits until the previous kernel has finished and its writes are visible, and then lets the next one
// take its places. Call it before touching global memory. In a plain launch it does nothing.
__device__ __forceinline__ void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}
