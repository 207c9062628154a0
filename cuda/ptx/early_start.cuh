// From compute capability 9.0 on, a launch that is marked Early may start while the one before it in its stream runs.
// In any other launch these functions do nothing.
#pragma once

// Waits until the previous launch has ended, and what it wrote can be read.
__device__ __forceinline__ void await_previous_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// The next launch may start once every block has called this, or has ended.
__device__ __forceinline__ void admit_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}
