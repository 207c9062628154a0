package qrlib_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

// exact is a matrix of rational numbers, by rows.
type exact [][]*big.Rat

func exactOf(m, n int, entry func(i, j int) *big.Rat) exact {
	e := make(exact, m)
	for i := range e {
		for j := range n {
			e[i] = append(e[i], entry(i, j))
		}
	}
	return e
}

func rational[T qrlib.Float](b *qrlib.Batch[T]) exact {
	return exactOf(b.M, b.N, func(i, j int) *big.Rat { return new(big.Rat).SetFloat64(float64(b.At(0, i, j))) })
}

func (e exact) transposed() exact {
	return exactOf(len(e[0]), len(e), func(i, j int) *big.Rat { return e[j][i] })
}

func (e exact) times(f exact) exact {
	return exactOf(len(e), len(f[0]), func(i, j int) *big.Rat {
		sum := new(big.Rat)
		for k := range f {
			sum.Add(sum, new(big.Rat).Mul(e[i][k], f[k][j]))
		}
		return sum
	})
}

// solve is Gauss-Jordan elimination on a square matrix. It is nil if that is singular.
func (e exact) solve(b exact) exact {
	n := len(e)
	rows := exactOf(n, n+1, func(i, j int) *big.Rat { return new(big.Rat).Set(append(slices.Clone(e[i]), b[i][0])[j]) })
	for k := range n {
		found := slices.IndexFunc(rows[k:], func(row []*big.Rat) bool { return row[k].Sign() != 0 })
		if found < 0 {
			return nil
		}
		rows[k], rows[k+found] = rows[k+found], rows[k]
		for i, row := range rows {
			factor := new(big.Rat).Quo(row[k], rows[k][k])
			for j := k; j <= n && i != k; j++ {
				row[j].Sub(row[j], new(big.Rat).Mul(factor, rows[k][j]))
			}
		}
	}
	return exactOf(n, 1, func(i, _ int) *big.Rat { return rows[i][n].Quo(rows[i][n], rows[i][i]) })
}

// shortestSolution is Gᵀ(G·Gᵀ)⁻¹(FᵀF)⁻¹Fᵀb for A = F·G, or nil unless both have full rank.
func shortestSolution(f, g, b exact) (x []float64) {
	y := f.transposed().times(f).solve(f.transposed().times(b))
	if y != nil {
		y = g.times(g.transposed()).solve(y)
	}
	if y == nil {
		return nil
	}
	for _, row := range g.transposed().times(y) {
		entry, _ := row[0].Float64()
		x = append(x, entry)
	}
	return x
}

// knownSystem has an A of integers times powers of two, which float32 holds exactly.
type knownSystem struct {
	a, b *qrlib.Batch[float64]
	rank int
	x    []float64
}

// drawSystem scales the rows and the columns by up to so many powers of two, up or down.
func drawSystem(random *rand.Rand, m, n, rowBits, columnBits int) knownSystem {
	for {
		rank := min(m, n)
		if random.IntN(2) == 0 {
			rank = 1 + random.IntN(rank)
		}
		f, g, b := integers(random, m, rank), integers(random, rank, n), integers(random, m, 1)
		for i := range m {
			scale := math.Ldexp(1, random.IntN(2*rowBits+1)-rowBits)
			b.Data[i] *= scale
			for k := range rank {
				f.Data[i*rank+k] *= scale
			}
		}
		for j := range n {
			scale := math.Ldexp(1, random.IntN(2*columnBits+1)-columnBits)
			for k := range rank {
				g.Data[k*n+j] *= scale
			}
		}
		if x := shortestSolution(rational(f), rational(g), rational(b)); slices.ContainsFunc(x, func(entry float64) bool { return entry != 0 }) {
			return knownSystem{times(f, g), b, rank, x}
		}
	}
}

func TestNoSolutionIsWrongWithoutAWarning(t *testing.T) {
	inBothTypes(t, rightOrWarned[float32], rightOrWarned[float64])
}

func rightOrWarned[T qrlib.Float](t *testing.T, p place) {
	count := 30
	if p.slow() {
		count = 4
	}
	for _, s := range []size{{9, 4}, {5, 5}, {3, 7}, {2, 3}} {
		for _, bits := range [][2]int{{0, 0}, {0, 30}, {5, 5}, {30, 0}, {20, 20}} {
			parallel(t, fmt.Sprintf("%dx%d,rows=%d,columns=%d", s.m, s.n, bits[0], bits[1]), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(100*s.m+s.n), uint64(100*bits[0]+bits[1])))
				var systems []knownSystem
				a, b := &qrlib.Batch[float64]{Shape: shapeOf(count, s.m, s.n)}, &qrlib.Batch[float64]{Shape: shapeOf(count, s.m, 1)}
				for i := range count {
					systems = append(systems, drawSystem(random, s.m, s.n, bits[0], bits[1]))
					a.Data, b.Data = append(a.Data, systems[i].a.Data...), append(b.Data, systems[i].b.Data...)
				}
				eachSolver(t, p, converted[T](a), converted[T](b), func(t *testing.T, got *qrlib.Solution[T]) {
					for i, system := range systems {
						checkKnown(t, got, i, system, bits)
					}
				})
			})
		}
	}
}

func checkKnown[T qrlib.Float](t *testing.T, got *qrlib.Solution[T], matrix int, want knownSystem, bits [2]int) {
	t.Helper()
	var kinds []qrlib.WarningKind
	for _, w := range got.Warnings {
		if w.Matrix == matrix {
			kinds = append(kinds, w.Kind)
		}
	}
	// Scaled rows can hide a direction under the rounding of the long ones. Nothing can add one.
	rank, off := got.Rank[matrix], distance(got.X.Matrix(matrix), want.x)
	if want.a.M >= want.a.N { // a term's digits count as far as it matters to A·x
		off = distance(terms(want.a, got.X.Matrix(matrix)), terms(want.a, want.x))
	}
	switch {
	case rank > want.rank, rank < want.rank && bits[0] == 0:
		t.Errorf("matrix %d has rank %d, want %d", matrix, rank, want.rank)
	case slices.Contains(kinds, qrlib.RankDeficient) != (rank < want.a.K()):
		t.Errorf("matrix %d has rank %d, and the warnings %v", matrix, rank, kinds)
	case !(off < 0.03) && kinds == nil:
		t.Errorf("matrix %d is off by %.2g without a warning", matrix, off)
	case !(off < 100*epsilon[T]()*got.Condition[matrix]*got.Condition[matrix]) && bits == [2]int{}:
		t.Errorf("matrix %d, which is not scaled, is off by %.2g at condition %.2g", matrix, off, got.Condition[matrix])
	}
}

// terms is each entry of x times the length of its column.
func terms[T qrlib.Float](a *qrlib.Batch[float64], x []T) []float64 {
	sizes := make([]float64, a.N)
	for at, entry := range a.Data {
		sizes[at%a.N] = math.Hypot(sizes[at%a.N], entry)
	}
	for j := range sizes {
		sizes[j] *= float64(x[j])
	}
	return sizes
}
