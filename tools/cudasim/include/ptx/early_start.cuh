// The twin of cuda/ptx/early_start.cuh. No launch starts before the previous one has ended.
#pragma once

inline void await_previous_launch() {}

inline void admit_next_launch() {}
