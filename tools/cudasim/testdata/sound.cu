// Correct kernels. Each stores 1 in out[0] when every thread saw what CUDA promises.
#include "lib/warp.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/mma.cuh"

__device__ void conclude(int* out, bool right) {
  right = __syncthreads_and(right);
  if (threadIdx.x == 0) out[0] = right;
}

extern "C" __global__ void __launch_bounds__(2 * (WARP), 1) warps(int* out) {
  const int lane = threadIdx.x % WARP;
  bool right = warp_sum(lane) == 496;
  right &= warp_sum<8>(1.5) == 12;
  right &= __shfl_sync(ALL_LANES, lane, 3, 8) == lane / 8 * 8 + 3;
  right &= __shfl_down_sync(ALL_LANES, lane, 2, 16) == (lane % 16 < 14 ? lane + 2 : lane);
  right &= __shfl_up_sync(ALL_LANES, lane, 2, 16) == (lane % 16 >= 2 ? lane - 2 : lane);
  right &= __ballot_sync(ALL_LANES, lane % 2) == 0xaaaaaaaau;
  right &= __reduce_max_sync(ALL_LANES, lane) == 31;
  const unsigned half = lane < 16 ? 0xffffu : 0xffff0000u;
  right &= __shfl_xor_sync(half, lane, 1) == (lane ^ 1);
  right &= __syncthreads_count(lane < 3) == 6;
  conclude(out, right);
}

// Each block waits for the one after it.
extern "C" __global__ void cooperation(int* out) {
  volatile int* flags = out;
  if (threadIdx.x != 0) return;
  while (blockIdx.x + 1 < gridDim.x && flags[blockIdx.x + 1] != 1) __nanosleep(20);
  flags[blockIdx.x] = 1;
}

extern "C" __global__ void copies(int* out) {
  int* tile = shared_memory<int>();
  out[64 + threadIdx.x] = threadIdx.x;
  __syncthreads();
  copy_async<4>(tile + threadIdx.x, out + 64 + threadIdx.x, threadIdx.x % 2);
  commit_copies();
  await_copies<0>();
  __syncthreads();
  const int other = 63 - threadIdx.x;
  conclude(out, tile[other] == other % 2 * other);
}

__device__ float left(int i, int k) { return (3 * i + 5 * k) % 17 - 8; }
__device__ float right(int k, int j) { return (7 * k + 2 * j) % 13 - 6; }

template <class T> __device__ bool is_product(const T (&d)[4], int terms) {
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  bool same = true;
  for (int e = 0; e < 4; e++) {
    T sum = 0;
    for (int k = 0; k < terms; k++) sum += left(g + e / 2 * 8, k) * right(k, 2 * t + e % 2);
    same &= d[e] == sum;
  }
  return same;
}

// The left operand comes through ldmatrix, from a 16×16 tile that holds it or its transpose.
template <class Format, bool TRANSPOSE> __device__ bool product_of_halves() {
  const int lane = threadIdx.x % WARP, g = lane / 4, t = lane % 4;
  unsigned *tile = shared_memory<unsigned>(), a[4];
  __syncthreads();
  for (int w = threadIdx.x; w < 128; w += blockDim.x) {
    const int i = w / 8, j = w % 8 * 2;
    tile[w] = TRANSPOSE ? Format::pack(left(j, i), left(j + 1, i)) : Format::pack(left(i, j), left(i, j + 1));
  }
  __syncthreads();
  const int down = lane / 8 % 2, across = lane / 16;
  load_matrices<TRANSPOSE>(a, tile + (lane % 8 + 8 * (TRANSPOSE ? across : down)) * 8 + 4 * (TRANSPOSE ? down : across));
  float d[4] = {};
  Format::mma(d, a, Format::pack(right(2 * t, g), right(2 * t + 1, g)), Format::pack(right(2 * t + 8, g), right(2 * t + 9, g)));
  return is_product(d, 16) && Format::unpack(a[0]).y == left(g, 2 * t + 1);
}

extern "C" __global__ void tensor_cores(int* out) {
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  const auto round = [](float x) { return TensorFloat32::round(x); };
  float d[4] = {};
  const unsigned a[4] = {round(left(g, t)), round(left(g + 8, t)), round(left(g, t + 4)), round(left(g + 8, t + 4))};
  TensorFloat32::mma(d, a, round(right(t, g)), round(right(t + 4, g)));
  double wide[4] = {};
  mma_float64(wide, left(g, t), left(g + 8, t), right(t, g));
  conclude(out, is_product(d, 8) & is_product(wide, 4) & product_of_halves<Float16, false>() & product_of_halves<BFloat16, true>());
}
