// Builds the Entry of a kernel from its signature.
#pragma once
#include "cudasim/machine.h"

namespace cudasim {

template <auto KERNEL> struct Trampoline;

template <class... Parameter, void (*KERNEL)(Parameter...)> struct Trampoline<KERNEL> {
  static constexpr unsigned sizes[] = {sizeof(Parameter)..., 0};

  template <int... I> static void spread(void* const* arguments) { KERNEL(*static_cast<const Parameter*>(arguments[I])...); }
  static void call(void* const* arguments) { spread<__integer_pack(int(sizeof...(Parameter)))...>(arguments); }
};

// These take the arguments of __launch_bounds__ and __cluster_dims__.
constexpr unsigned most_threads(unsigned threads = 1024, unsigned = 0, unsigned = 0) { return threads; }
constexpr unsigned cluster_size(unsigned x = 0, unsigned y = 1, unsigned z = 1) { return x * y * z; }

}  // namespace cudasim
