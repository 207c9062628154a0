// The CUDA dialect in plain C++. Every kernel is compiled after this header.
//
// __global__, __launch_bounds__ and __cluster_dims__ are not macros: the compiler stand-in reads
// and removes them.
#pragma once
#include "cudasim/entry.h"
#include "cudasim/machine.h"
#include "cudasim/numbers.h"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __maxnreg__(registers)
#define __builtin_assume(condition) ((void)0)
#define __shared__ static  // right while blocks run one at a time: not in clusters or cooperative launches

#define threadIdx (cudasim::here->thread)
#define blockIdx (cudasim::here->block)
#define blockDim (cudasim::here->block_size)
#define gridDim (cudasim::here->grid_size)
constexpr int warpSize = 32;

extern "C" {
int printf(const char* format, ...);
void* memcpy(void* to, const void* from, size_t bytes);
void* memset(void* to, int byte, size_t bytes);
}
[[noreturn]] inline void __trap() { cudasim::fault("__trap"); }
#define assert(condition) ((condition) ? (void)0 : cudasim::fault("assertion failed: %s", #condition))
inline long long clock64() { return __builtin_ia32_rdtsc(); }

inline void __syncthreads() { cudasim::barrier_sync(0, 0); }
inline int __syncthreads_count(int vote) { return cudasim::barrier_sync(0, 0, vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { cudasim::meet(mask, nullptr, nullptr); }
inline void __nanosleep(unsigned) { cudasim::yield(); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline size_t __cvta_generic_to_shared(const void* p) { return cudasim::shared_address(p); }
inline void* __cvta_shared_to_generic(size_t address) { return cudasim::shared_pointer(address); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return cudasim::ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

namespace cudasim {
template <class T> inline T value_of_lane(unsigned mask, T x, unsigned lane) {
  static_assert(sizeof(T) <= 8);
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  bits = shuffle(mask, bits, lane);
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

template <class T, T (*JOIN)(T, T)> inline T reduce(unsigned mask, T x) {
  meet(mask, &x, [](void* const* lanes) {
    T* total = nullptr;
    for (int l = 0; l < 32; l++)
      if (T* mine = static_cast<T*>(lanes[l])) *mine = total ? JOIN(*total, *mine) : *mine, total = mine;
    for (int l = 0; l < 32; l++)
      if (lanes[l]) *static_cast<T*>(lanes[l]) = *total;
  });
  return x;
}

template <class T> struct Same {
  using Type = T;
};
}  // namespace cudasim

template <class T> inline T __shfl_sync(unsigned mask, T x, int source, int width = 32) {
  return cudasim::value_of_lane(mask, x, (cudasim::here->lane & -width) | (source & (width - 1)));
}
template <class T> inline T __shfl_xor_sync(unsigned mask, T x, int flip, int width = 32) {
  const unsigned lane = cudasim::here->lane, source = (lane ^ flip) & 31;
  return cudasim::value_of_lane(mask, x, source <= (lane | (width - 1)) ? source : lane);
}
template <class T> inline T __shfl_down_sync(unsigned mask, T x, unsigned distance, int width = 32) {
  const unsigned lane = cudasim::here->lane, source = lane + (distance & 31);
  return cudasim::value_of_lane(mask, x, source <= (lane | (width - 1)) ? source : lane);
}
template <class T> inline T __shfl_up_sync(unsigned mask, T x, unsigned distance, int width = 32) {
  const int lane = cudasim::here->lane, source = lane - int(distance & 31);
  return cudasim::value_of_lane(mask, x, source >= (lane & -width) ? source : lane);
}

// Each operation is both an atomic and a reduction over a warp.
#define CUDASIM_OPERATION(Name, _name, result)                                                         \
  template <class T> inline T cudasim##_name(T a, T b) { return result; }                              \
  template <class T> inline T __reduce##_name##_sync(unsigned mask, T x) {                             \
    static_assert(sizeof(T) == 4 && T(0.5) == 0, "warp reductions take 32-bit integers");              \
    return cudasim::reduce<T, cudasim##_name<T>>(mask, x);                                             \
  }                                                                                                    \
  template <class T> inline T atomic##Name(T* p, typename cudasim::Same<T>::Type x) {                  \
    const T old = *p;                                                                                  \
    *p = cudasim##_name(old, x);                                                                       \
    return old;                                                                                        \
  }
CUDASIM_OPERATION(Add, _add, a + b)
CUDASIM_OPERATION(Sub, _sub, a - b)
CUDASIM_OPERATION(Max, _max, max(a, b))
CUDASIM_OPERATION(Min, _min, min(a, b))
CUDASIM_OPERATION(And, _and, a & b)
CUDASIM_OPERATION(Or, _or, a | b)
CUDASIM_OPERATION(Xor, _xor, a ^ b)
CUDASIM_OPERATION(Exch, _exchange, b)
CUDASIM_OPERATION(Inc, _increment, a >= b ? 0 : a + 1)
template <class T> inline T atomicCAS(T* p, typename cudasim::Same<T>::Type expected, typename cudasim::Same<T>::Type x) {
  return atomicExch(p, *p == expected ? x : *p);
}

// Cache hints change nothing here.
#define CUDASIM_LOAD(name) template <class T> inline T name(const T* p) { return *p; }
#define CUDASIM_STORE(name) template <class T> inline void name(T* p, typename cudasim::Same<T>::Type x) { *p = x; }
CUDASIM_LOAD(__ldg) CUDASIM_LOAD(__ldca) CUDASIM_LOAD(__ldcg) CUDASIM_LOAD(__ldcs) CUDASIM_LOAD(__ldcv) CUDASIM_LOAD(__ldlu)
CUDASIM_STORE(__stcg) CUDASIM_STORE(__stcs) CUDASIM_STORE(__stwb) CUDASIM_STORE(__stwt)
