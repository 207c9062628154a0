// Faulty kernels, which the simulator must refuse or expose. `out` has 1000 elements.
#include "ptx/async_copy.cuh"

extern "C" __global__ void far_read(int* out) { out[0] = out[2000]; }
extern "C" __global__ void near_write(int* out) { out[1000] = 0; }
extern "C" __global__ void shared_overrun(int*) { shared_memory<int>()[blockDim.x * 4] = 0; }
extern "C" __global__ void shared_underrun(int*) { shared_memory<int>()[-1] = 0; }
extern "C" __global__ void misaligned(int* out) { *reinterpret_cast<int4*>(out + 1) = make_int4(1, 1, 1, 1); }
extern "C" __global__ void __launch_bounds__(32) too_many_threads(int*) {}

extern "C" __global__ void split_warp(int*) {
  if (threadIdx.x % 2) __syncthreads();
  else __syncwarp();
}

extern "C" __global__ void endless_wait(volatile int* out) {
  while (out[0] != 1) __nanosleep(20);
}

// These store 1 in out[0] only by luck.
extern "C" __global__ void missing_wait(int* out) {
  out[1] = 1;
  copy_async<4>(shared_memory<int>(), out + 1);
  commit_copies();
  out[0] = *shared_memory<int>();
}

extern "C" __global__ void missing_barrier(int* out) {
  int* slots = shared_memory<int>();
  slots[threadIdx.x] = 1;
  if (threadIdx.x == 0) out[0] = slots[63];
}
