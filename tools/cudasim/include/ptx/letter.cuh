// The twin of cuda/ptx/letter.cuh.
#pragma once

struct Letter {
  unsigned long long word;

  float number() const { return __uint_as_float(static_cast<unsigned>(word)); }
  unsigned stamp() const { return word >> 32; }
  void post(float number, unsigned stamp) { word = static_cast<unsigned long long>(stamp) << 32 | __float_as_uint(number); }
  Letter peek() const {
    cudasim::yield();
    return {*static_cast<const volatile unsigned long long*>(&word)};
  }
};
