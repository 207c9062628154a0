package matgen

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/qrlab/qrlab/qrlib"
)

func mustGenerate[T qrlib.Float](t *testing.T, batch, m, n int, spec Spec) *qrlib.Batch[T] {
	t.Helper()
	a, err := Generate[T](qrlib.Shape{Batch: batch, M: m, N: n}, spec)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestDenseIsStandardNormal(t *testing.T) {
	x := mustGenerate[float64](t, 4, 200, 250, Spec{}).Data
	mean, deviation := stat.MeanStdDev(x, nil)
	for name, moment := range map[string]float64{
		"mean": mean, "deviation − 1": deviation - 1, "excess kurtosis / 5": stat.ExKurtosis(x, nil) / 5,
		"correlation along rows":      stat.Correlation(x[1:], x[:len(x)-1], nil),
		"correlation along columns":   stat.Correlation(x[250:], x[:len(x)-250], nil),
		"correlation of two matrices": stat.Correlation(x[50000:], x[:150000], nil),
		"correlation of two seeds":    stat.Correlation(x, mustGenerate[float64](t, 4, 200, 250, Spec{Seed: 1}).Data, nil),
	} {
		if !(math.Abs(moment) < 0.01) { // four standard errors
			t.Errorf("%s is %g", name, moment)
		}
	}
}

func TestFamiliesFollowTheirDefinitions(t *testing.T) {
	const m, n, cond = 130, 128, 3
	dense := mustGenerate[float64](t, 1, m, n, Spec{})
	g := func(i, j int) float64 { return dense.At(0, i, j) }
	grade := func(j int) float64 { return math.Pow(10, -cond*float64(j)/(n-1)) }
	when := func(condition bool, x float64) float64 {
		if condition {
			return x
		}
		return 0
	}
	collinear := mustGenerate[float64](t, 1, m, n, Spec{Family: NearCollinear})
	closer := mustGenerate[float64](t, 1, m, n, Spec{Family: Collinear})
	diagonal := mustGenerate[float64](t, 1, m, n, Spec{Family: Diagonal})
	for family, want := range map[Family]func(i, j int) float64{
		Dense: func(i, j int) float64 { return g(i, j) * grade(j) },
		Upper: func(i, j int) float64 {
			return (when(j >= i, g(i, j)) + when(i == j, 1-0.75*float64(i)/(n-1))) * grade(j)
		},
		Diagonal: func(i, j int) float64 { return when(i == j, math.Copysign(grade(j), diagonal.At(0, i, j))) },
		RankDef:  func(i, j int) float64 { return when(j < 96, g(i, j)) * grade(j) },
		NearRank: func(i, j int) float64 { return (g(i, j%96) + when(j >= 96, 1e-5*g(i, j))) * grade(j) },
		Clustered: func(i, j int) float64 {
			return g(i, j) * (when(j < 62, 1) + when(j >= 62 && j < 66, 0x1p-26) + when(j >= 66, 0x1p-50))
		},
		Band: func(i, j int) float64 {
			return (when(j >= i-4 && j <= i+4, g(i, j)) + when(i == j, 1-0.5*float64(i)/(n-1))) * grade(j)
		},
		NearCollinear: func(i, j int) float64 { return (collinear.At(0, i, 0) + 1e-4*(g(i, j)-g(i, 0))) * grade(j) },
		RowScale:      func(i, j int) float64 { return g(i, j) * math.Pow(10, -4*float64(i)/(m-1)) },
		Zero:          func(int, int) float64 { return 0 },
		Identity:      func(i, j int) float64 { return when(i == j, 1) },
		Ones:          func(int, int) float64 { return 1 },
		Hilbert:       func(i, j int) float64 { return 1 / float64(i+j+1) },
		Kahan: func(i, j int) float64 {
			return math.Pow(math.Sin(1.2), float64(i)) * (when(i == j, 1) - when(j > i, math.Cos(1.2)))
		},
		Vandermonde: func(i, j int) float64 { return math.Pow(float64(2*i-m+1)/(m-1), float64(j)) },
		Repeated:    func(i, j int) float64 { return g(i, j%64/2) },
		Collinear:   func(i, j int) float64 { return closer.At(0, i, 0) + 1e-5*(g(i, j)-g(i, 0)) },
		Kernel: func(i, j int) float64 {
			return math.Exp(-50 * math.Pow(float64(2*i-m+1)/(m-1)-float64(2*j-n+1)/(n-1), 2))
		},
	} {
		a := mustGenerate[float64](t, 1, m, n, Spec{Family: family, Cond: cond, Scale: 1e20})
		for index, got := range a.Data {
			if want := 1e20 * want(index/n, index%n); !(math.Abs(got-want) <= 1e-10*math.Abs(want)) {
				t.Errorf("%s: entry (%d, %d) is %g, want %g", family, index/n, index%n, got, want)
				break
			}
		}
	}
}

func singularValues(t *testing.T, a *qrlib.Batch[float64]) []float64 {
	t.Helper()
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(a.M, a.N, a.Matrix(0)), mat.SVDNone) {
		t.Fatal("the SVD did not converge")
	}
	return svd.Values(nil)
}

func TestRandSVDHasItsSingularValues(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {2, 2}, {1, 7}, {33, 33}, {100, 37}, {37, 100}} {
		values := singularValues(t, mustGenerate[float64](t, 1, size[0], size[1], Spec{Family: RandSVD, Cond: 6}))
		for l, got := range values {
			if want := math.Pow(10, -6*progress(l, len(values))); !(math.Abs(got-want) < 1e-13) {
				t.Errorf("%v: singular value %d is %g, want %g", size, l, got, want)
			}
		}
	}
}

func TestGramIsSymmetricOfAQuarterRank(t *testing.T) {
	a := mustGenerate[float64](t, 1, 70, 70, Spec{Family: Gram})
	if dense := mat.NewDense(70, 70, a.Data); !mat.EqualApprox(dense, dense.T(), 1e-13) {
		t.Error("not symmetric")
	}
	if values := singularValues(t, a); !(values[16] > 1 && values[17] < 1e-12) {
		t.Errorf("singular values %g are not those of rank 17", values[15:19])
	}
}

func TestLowRankHasRankEight(t *testing.T) {
	if values := singularValues(t, mustGenerate[float64](t, 1, 70, 50, Spec{Family: LowRank})); !(values[7] > 1 && values[8] < 1e-12) {
		t.Errorf("singular values %g are not those of rank 8", values[6:10])
	}
}

func TestOneRepeatedIsGaussianAfterItsFirstMatrix(t *testing.T) {
	got := mustGenerate[float32](t, 3, 9, 8, Spec{Family: OneRepeated, Cond: 2})
	want := mustGenerate[float32](t, 3, 9, 8, Spec{})
	copy(want.Data, mustGenerate[float32](t, 1, 9, 8, Spec{Family: Repeated}).Data)
	if !slices.Equal(got.Data, want.Data) {
		t.Errorf("got %v, want %v", got.Data, want.Data)
	}
}

func TestMixedIsHalfDense(t *testing.T) {
	const batch = 1200
	mixed := mustGenerate[float32](t, batch, 8, 8, Spec{Family: Mixed, Cond: 2})
	total := 0
	for _, family := range append([]Family{Dense}, mixture...) {
		pure, count, want := mustGenerate[float32](t, batch, 8, 8, Spec{Family: family, Cond: 2}), 0, batch/12
		for i := range batch {
			if slices.Equal(mixed.Matrix(i), pure.Matrix(i)) {
				count++
			}
		}
		if family == Dense {
			want = batch / 2
		}
		if math.Abs(float64(count-want)) > 4*math.Sqrt(float64(want)) {
			t.Errorf("%d matrices are %s, want about %d", count, family, want)
		}
		total += count
	}
	if total != batch {
		t.Errorf("%d of %d matrices belong to a family", total, batch)
	}
}

func TestAMatrixDependsOnlyOnItsSpecAndIndex(t *testing.T) {
	for _, family := range Families() {
		for _, size := range [][2]int{{1, 1}, {7, 1}, {1, 7}, {70, 9}, {0, 3}} {
			spec := Spec{Family: family, Cond: 1, Seed: 5}
			few, many := mustGenerate[float32](t, 2, size[0], size[1], spec), mustGenerate[float32](t, 5, size[0], size[1], spec.Canonical())
			// NaN is not equal to itself, so this finds that too.
			if !slices.Equal(few.Data, many.Data[:len(few.Data)]) {
				t.Errorf("%v, %v: the first matrices differ", spec, size)
			}
		}
	}
}

func TestBadSpecsAndShapes(t *testing.T) {
	for _, spec := range []Spec{{Family: "sparse"}, {Cond: -1}, {Cond: math.NaN()}, {Cond: 1e6}, {Scale: math.Inf(1)}} {
		if _, err := Generate[float32](qrlib.Shape{Batch: 1, M: 2, N: 2}, spec); !errors.Is(err, qrlib.ErrOption) {
			t.Errorf("%#v: got %v", spec, err)
		}
	}
	for _, shape := range []qrlib.Shape{{Batch: -1, M: 2, N: 2}, {Batch: 1 << 20, M: 1 << 15, N: 1 << 15}} {
		if _, err := Generate[float32](shape, Spec{}); !errors.Is(err, qrlib.ErrShape) {
			t.Errorf("%v: got %v", shape, err)
		}
	}
}
