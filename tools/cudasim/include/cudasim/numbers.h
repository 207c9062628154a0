// CUDA's vector types, mathematical functions and bit intrinsics. No system header is read,
// as under NVRTC, which also keeps compilation short.
#pragma once

using size_t = unsigned long;
using ptrdiff_t = long;

#define CUDASIM_VECTORS(name, T)                                                 \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                             \
  struct alignas(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) name##4 { T x, y, z, w; };  \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                     \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CUDASIM_VECTORS(float, float)
CUDASIM_VECTORS(double, double)
CUDASIM_VECTORS(int, int)
CUDASIM_VECTORS(uint, unsigned)
CUDASIM_VECTORS(short, short)
CUDASIM_VECTORS(ushort, unsigned short)
CUDASIM_VECTORS(longlong, long long)
CUDASIM_VECTORS(ulonglong, unsigned long long)

#define CUDASIM_MATH(name, single, wide, arguments)                  \
  inline float name##f single { return __builtin_##name##f arguments; } \
  inline float name single { return __builtin_##name##f arguments; }    \
  inline double name wide { return __builtin_##name arguments; }
#define CUDASIM_UNARY(name) CUDASIM_MATH(name, (float x), (double x), (x))
#define CUDASIM_BINARY(name) CUDASIM_MATH(name, (float x, float y), (double x, double y), (x, y))
#define CUDASIM_SCALING(name) CUDASIM_MATH(name, (float x, int e), (double x, int e), (x, e))

// In a namespace, so that they do not take the symbols of the C library that they call.
inline namespace cudasim_math {
CUDASIM_UNARY(sqrt) CUDASIM_UNARY(fabs) CUDASIM_UNARY(floor) CUDASIM_UNARY(ceil) CUDASIM_UNARY(rint)
CUDASIM_UNARY(round) CUDASIM_UNARY(trunc) CUDASIM_UNARY(exp) CUDASIM_UNARY(exp2) CUDASIM_UNARY(exp10)
CUDASIM_UNARY(log) CUDASIM_UNARY(log2) CUDASIM_UNARY(log10) CUDASIM_UNARY(sin) CUDASIM_UNARY(cos)
CUDASIM_BINARY(copysign) CUDASIM_BINARY(fmax) CUDASIM_BINARY(fmin) CUDASIM_BINARY(pow) CUDASIM_BINARY(hypot)
CUDASIM_BINARY(fmod) CUDASIM_SCALING(ldexp) CUDASIM_SCALING(scalbn)
CUDASIM_MATH(fma, (float x, float y, float z), (double x, double y, double z), (x, y, z))
CUDASIM_MATH(frexp, (float x, int* e), (double x, int* e), (x, e))

template <class T> inline T rsqrt(T x) { return T(1 / sqrt(double(x))); }
inline float rsqrtf(float x) { return rsqrt(x); }
template <class T> inline T cospi(T x) { return T(cos(3.14159265358979323846 * x)); }
template <class T> inline T sinpi(T x) { return T(sin(3.14159265358979323846 * x)); }
inline float cospif(float x) { return cospi(x); }
inline float sinpif(float x) { return sinpi(x); }
inline int ilogb(double x) { return __builtin_ilogb(x); }
inline int ilogbf(float x) { return __builtin_ilogbf(x); }
template <class T> inline bool isnan(T x) { return __builtin_isnan(x); }
template <class T> inline bool isinf(T x) { return __builtin_isinf(x); }
template <class T> inline bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> inline bool signbit(T x) { return __builtin_signbit(x); }
template <class T> inline T abs(T x) { return x <= 0 ? 0 - x : x; }

// A NaN loses to a number.
template <class A, class B> inline auto min(A a, B b) -> decltype(a + b) { return b < a || a != a ? b : a; }
template <class A, class B> inline auto max(A a, B b) -> decltype(a + b) { return b > a || a != a ? b : a; }
}  // namespace cudasim_math

// Rounded on their own: never merged into a fused multiply-add.
template <class T> inline T cudasim_rounded(T x) {
  __asm__("" : "+x"(x));
  return x;
}
#define CUDASIM_ROUNDED(letter, T)                                                \
  inline T __##letter##add_rn(T x, T y) { return cudasim_rounded(x) + cudasim_rounded(y); } \
  inline T __##letter##sub_rn(T x, T y) { return cudasim_rounded(x) - cudasim_rounded(y); } \
  inline T __##letter##mul_rn(T x, T y) { return cudasim_rounded(x * y); }        \
  inline T __##letter##div_rn(T x, T y) { return x / y; }                         \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }                              \
  inline T __##letter##sqrt_rn(T x) { return sqrt(x); }
CUDASIM_ROUNDED(f, float)
CUDASIM_ROUNDED(d, double)
inline float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __frsqrt_rn(float x) { return rsqrt(x); }
inline float __double2float_rn(double x) { return float(x); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(1ull * unsigned(high) << 32 | unsigned(low)); }

inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return 1ull * x * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return static_cast<unsigned __int128>(x) * y >> 64; }
inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const unsigned long long bytes = 1ull * y << 32 | x;
  unsigned word = 0;
  for (int i = 0; i < 4; i++) word |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return word;
}
