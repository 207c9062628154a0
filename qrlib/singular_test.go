package qrlib_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
)

// singularFamilies make integer matrices, exact in float32, from a seeded generator.
var singularFamilies = map[string]func(random *rand.Rand, m, n int) *qrlib.Batch[float64]{
	"ones": func(_ *rand.Rand, m, n int) *qrlib.Batch[float64] {
		return rearranged(1, m, n, func(_, _, _ int) float64 { return 1 })
	},
	"constant columns": func(random *rand.Rand, m, n int) *qrlib.Batch[float64] {
		a, levels := integers(random, m, n), integers(random, 1, n)
		varying := random.IntN(min(m, n) - 1)
		return rearranged(1, m, n, func(_, i, j int) float64 {
			if j < varying {
				return a.At(0, i, j)
			}
			return levels.Data[j]
		})
	},
	"rank one": func(random *rand.Rand, m, n int) *qrlib.Batch[float64] {
		return times(integers(random, m, 1), integers(random, 1, n))
	},
	"low rank": func(random *rand.Rand, m, n int) *qrlib.Batch[float64] {
		rank := 1 + random.IntN(min(m/2, n/2, 8))
		return times(integers(random, m, rank), integers(random, rank, n))
	},
}

func integers(random *rand.Rand, m, n int) *qrlib.Batch[float64] {
	return rearranged(1, m, n, func(_, _, _ int) float64 { return float64(random.IntN(19) - 9) })
}

func exactRank(a *qrlib.Batch[float64]) int { return len(independentRows(a)) }

// independentRows finds a basis among the rows of an integer matrix, by elimination modulo a large prime.
func independentRows(a *qrlib.Batch[float64]) (basis []int) {
	const prime = 1<<31 - 1
	rows := make([][]int64, a.M)
	for i := range rows {
		for j := range a.N {
			rows[i] = append(rows[i], int64(a.At(0, i, j)))
		}
	}
	for j := range a.N {
		found := slices.IndexFunc(rows, func(row []int64) bool { return row[j] != 0 })
		if found < 0 {
			continue
		}
		pivot := slices.Clone(rows[found])
		basis = append(basis, found)
		for _, row := range rows {
			for k := a.N - 1; k >= j; k-- {
				row[k] = (row[k]*pivot[j] - pivot[k]*row[j]) % prime
			}
		}
	}
	return basis
}

// byRowSpace is the solution of minimum norm for an integer matrix: the best fit within
// the exact span of its rows. gonum's SVD goes wrong on some exactly singular matrices.
func byRowSpace(t *testing.T, a, b *qrlib.Batch[float64]) []float64 {
	t.Helper()
	basis := independentRows(a)
	var factors mat.QR
	var q, reduced, y, x mat.Dense
	factors.Factorize(denseOf(rearranged(1, a.N, len(basis), func(_, j, k int) float64 { return a.At(0, basis[k], j) }), 0))
	factors.QTo(&q)
	span := q.Slice(0, a.N, 0, len(basis))
	reduced.Mul(denseOf(a, 0), span)
	succeed(t, y.Solve(&reduced, denseOf(b, 0)))
	x.Mul(span, &y)
	return x.RawMatrix().Data
}

func TestSingularSystemsGetTheirRank(t *testing.T) {
	onEachPath(t, func(t *testing.T, p place) {
		parallel(t, "float32", func(t *testing.T) { singularSystems[float32](t, p) })
		parallel(t, "float64", func(t *testing.T) { singularSystems[float64](t, p) })
	})
}

func singularSystems[T qrlib.Float](t *testing.T, p place) {
	sizes, count := []size{{2, 2}, {3, 3}, {6, 6}, {12, 5}, {5, 12}, {24, 24}, {90, 40}}, 24
	if p.slow() {
		sizes, count = []size{{6, 6}, {5, 12}, {40, 36}}, 3
	} else if p.fast() {
		sizes = append(sizes, size{300, 130}, size{130, 300})
	}
	for name, family := range singularFamilies {
		for _, s := range sizes {
			parallel(t, fmt.Sprintf("%s,%dx%d", name, s.m, s.n), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(s.m), uint64(s.n)))
				var ranks []int
				a, b := &qrlib.Batch[float64]{Shape: shapeOf(count, s.m, s.n)}, gaussian[T](t, shapeOf(count, s.m, 1), 3)
				for len(ranks) < count {
					if next := family(random, s.m, s.n); exactRank(next) > 0 {
						a.Data, ranks = append(a.Data, next.Data...), append(ranks, exactRank(next))
					}
				}
				checkSingular(t, p, converted[T](a), b, ranks)
			})
		}
	}
}

func checkSingular[T qrlib.Float](t *testing.T, p place, a, b *qrlib.Batch[T], ranks []int) {
	if f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t); !slices.Equal(f.Rank, ranks) {
		t.Errorf("pivoting gives the ranks %v, want %v", f.Rank, ranks)
	}
	var want [][]float64
	for matrix := range ranks {
		want = append(want, byRowSpace(t, converted[float64](matrices(a.M, a.N, a.Matrix(matrix)...)), converted[float64](matrices(b.M, b.N, b.Matrix(matrix)...))))
	}
	eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[T]) {
		if !slices.Equal(s.Rank, ranks) {
			t.Fatalf("the ranks are %v, want %v", s.Rank, ranks)
		}
		for matrix := range ranks {
			// A small x can be what is left of cancellation, so its error is measured against 0.01 at least.
			got, condition := append(slices.Clone(s.X.Matrix(matrix)), 0.01), s.Condition[matrix]
			near(t, fmt.Sprintf("x of matrix %d", matrix), got, append(want[matrix], 0.01), 200*condition*epsilon[T]())
			if !slices.ContainsFunc(s.Warnings, func(w qrlib.Warning) bool { return w.Matrix == matrix && w.Kind == qrlib.RankDeficient }) {
				t.Errorf("matrix %d has no warning of its rank", matrix)
			}
		}
	})
}
