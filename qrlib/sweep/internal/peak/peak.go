// Package peak runs multiply-adds as fast as a core can: independent chains,
// in registers, on the widest vectors that the processor has. It shares no code
// with the factorizations, so its rate is a ceiling that they cannot move.
package peak

// chains is the number of independent sums. A core needs its multiply-add's
// latency times its units, at most 5 × 2, to keep those units busy.
const chains = 12

// widestVector is the size in bytes of the widest register used.
const widestVector = 64

// Run advances every chain by x ← 1·x + 1 for some rounds, and returns the
// number of floating-point operations done. It counts them from the sums
// themselves, so rounds must be from 1 to 2²⁴, within which float32 counts exactly.
func Run[T ~float32 | ~float64](rounds int) (flops float64) {
	return run(vectorLoop[T], rounds)
}

// A loop does the rounds on sums, which has room for the chains at any width.
type loop[T any] func(sums []T, one T, rounds int)

func run[T ~float32 | ~float64](l loop[T], rounds int) (flops float64) {
	sums := make([]T, chains*widestVector/4)
	l(sums, 1, rounds)
	for _, sum := range sums {
		flops += 2 * float64(sum)
	}
	return flops
}

// scalarLoop is for a processor whose vectors Go cannot reach.
func scalarLoop[T ~float32 | ~float64](s []T, one T, rounds int) {
	a, b, c, d, e, f, g, h, i, j, k, l := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8], s[9], s[10], s[11]
	for range rounds {
		a, b, c, d = one*a+one, one*b+one, one*c+one, one*d+one
		e, f, g, h = one*e+one, one*f+one, one*g+one, one*h+one
		i, j, k, l = one*i+one, one*j+one, one*k+one, one*l+one
	}
	copy(s, []T{a, b, c, d, e, f, g, h, i, j, k, l})
}
