// The twin of cuda/ptx/basic.cuh.
#pragma once

template <class T> inline T* shared_memory() { return reinterpret_cast<T*>(cudasim::here->shared); }

inline unsigned shared_address(const void* p) { return cudasim::shared_address(p); }

namespace cudasim {
// An estimate keeps 21 bits of fraction (20 in float64), and treats subnormals as zero.
inline float coarse(float x) { return __uint_as_float((__float_as_uint(x) + 2) & ~3u); }
inline double coarse(double x) { return __hiloint2double(__double2hiint(x), 0); }
template <class T> inline T flushed(T x) { return __builtin_isnormal(x) || !isfinite(x) ? x : copysign(T(0), x); }
template <class T> inline T estimate(T exact) { return isfinite(exact) ? flushed(coarse(exact)) : exact; }
}  // namespace cudasim

inline float estimate_rsqrt(float x) { return cudasim::estimate(rsqrt(cudasim::flushed(x))); }
inline double estimate_rsqrt(double x) { return cudasim::estimate(rsqrt(cudasim::flushed(x))); }
inline float estimate_reciprocal(float x) { return cudasim::estimate(1 / cudasim::flushed(x)); }
inline double estimate_reciprocal(double x) { return cudasim::estimate(1 / cudasim::flushed(x)); }

inline unsigned fresh_thread_index() { return threadIdx.x; }
