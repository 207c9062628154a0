//go:build !amd64

package peak

func vectorLoop[T ~float32 | ~float64](sums []T, one T, rounds int) { scalarLoop(sums, one, rounds) }
