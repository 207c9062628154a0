// Kahan's summation: a long sum whose error does not grow with its length, without a wider type.
#pragma once

template <class T> struct CompensatedSum {
  T value = 0;
  T lost = 0;  // by the last rounding; it joins the next term

  __device__ __forceinline__ void add(T x) {
    const T term = x + lost, sum = value + term;
    lost = term - (sum - value);
    value = sum;
  }
};
