// Fetches rows that do not start on 16 bytes, and still 16 bytes at a time.
//
// A row comes in the aligned runs that cover it, which are one more than its length needs. It arrives shifted: its entry j
// is at position j + shift. The positions before the shift get what lies before the row. That takes a quarter of the
// instructions, and can bypass the L1 cache, where shorter copies must wait for room.
#pragma once
#include "ptx/async_copy.cuh"

template <class T> constexpr int FULL_RUN = 16 / sizeof(T);

// How many entries lie between the start of a run and this one.
template <class T> __device__ __forceinline__ int shift_of(const T* entry) {
  return unsigned(reinterpret_cast<unsigned long long>(entry)) / unsigned(sizeof(T)) % FULL_RUN<T>;
}

// Starts to copy the run that holds `entry`. The row has `left` entries from there on, and what follows those comes as zeros.
template <CopyRoute ROUTE, class T> __device__ __forceinline__ void fetch_run_around(T* to, const T* entry, int left) {
  const int shift = shift_of(entry);
  copy_part_async<ROUTE>(to, entry - shift, min(max(left + shift, 0), FULL_RUN<T>) * int(sizeof(T)));
}

// A `left` for a row that does not exist.
constexpr int NO_ROW = -16;
