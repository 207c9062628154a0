// The panel that a panel kernel factors, and where its results go.
#pragma once
#include "lib/matrix.cuh"

// Every view starts at the panel's first pivot.
struct Panel {
  Batch<real> h, tau;
  Batch<real> v;  // the dense reflectors, for the update; null when none follows
  int rows, width;
  int above;  // rows of V before the first pivot, when this is a later part of an outer panel

  // Stores entry (i, j) of V, given that of the factored panel. i starts at −above.
  __device__ __forceinline__ void store_v(long long matrix, int i, int j, real entry) const {
    if (v.data) v(matrix, i, j) = i > j ? entry : i == j;
  }
};
