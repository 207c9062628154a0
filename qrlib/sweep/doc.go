// Package sweep times QR factorizations, checks what they return, and keeps
// the results as records.
//
// A [Grid] spans a list of cases, of this library and of its peers. [Run] turns
// each [Case] into a [Record]. Records are stored in versioned JSON Lines, which
// [ReadFile] reads; [ReadCSV] takes times from other programs. [Compare] tells
// what changed between two runs.
package sweep
