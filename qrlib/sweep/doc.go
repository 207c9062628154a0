// Package sweep times QR factorizations, checks what they return, and keeps
// the results as records.
//
// A [Case] names one measurement, and a [Record] holds its outcome. Records are
// stored in versioned JSON Lines, which [ReadFile] reads.
package sweep
