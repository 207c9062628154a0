// The twin of cuda/ptx/overlap.cuh. Simulated kernels never overlap.
#pragma once

inline void follow_previous_kernel() {}
