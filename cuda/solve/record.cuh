// The thresholds that a solver is given, and the record that it leaves of each system. Package triangle,
// the CPU's twin of this folder, says what each means.
#pragma once

struct Tolerances {
  double rank, noise;
  bool relative;
};

// A record is a head, then a residual and a size for each right-hand side.
constexpr int RECORD_STATUS = 0, RECORD_RANK = 1, RECORD_CONDITION = 2, RECORD_TINY_COLUMN = 3, RECORD_ROUTE = 4, RECORD_HEAD = 5;
constexpr int BY_COLUMNS = 0, REFINABLE = 1, FRAGILE = 2, BY_ROWS = 3;

__device__ __forceinline__ double* record_of(double* records, long long matrix, int rhs) { return records + matrix * (RECORD_HEAD + 2 * rhs); }

__device__ __forceinline__ void write_head(double* record, int rank, double condition, int tiny_column, int route) {
  record[RECORD_RANK] = rank;
  record[RECORD_CONDITION] = condition;
  record[RECORD_TINY_COLUMN] = tiny_column;
  record[RECORD_ROUTE] = route;
}

// The status of a system that solve_small has finished.
constexpr int STATUS_SOLVED = 4;

// A column shorter than this many times the noise in the longest is tiny.
constexpr int TINY_NOISES = 8;
// A system is refined only up to this condition number, and while its columns are far from the ends of the range.
constexpr double LARGEST_REFINED_CONDITION = 1e12;
constexpr int LARGEST_REFINED_EXPONENT = 400;
