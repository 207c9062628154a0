// Package qrlib computes the Householder QR factorization of a batch of real
// matrices, on an NVIDIA GPU where there is one and otherwise on the CPU.
//
// A [Batch] holds matrices of one shape, row by row. [Factor] returns their
// factors in the compact form of LAPACK's geqrf, from which a [Factorization]
// gives Q, R, products with Q and solutions. [QR] and [LeastSquares] do the two
// most common jobs in one call.
//
// For a hot loop, make a [Plan] once and run it on [Buffer] values, which stay
// on the device. A plan prints its [Schedule] and can time each step.
//
// Functions report bad arguments as errors, leave their input unchanged, and
// may be called from many goroutines at once. When only some matrices of a
// batch fail, the error is a [*MatrixError] and the results of the others are
// returned with it.
package qrlib
