package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// sample is a batch with its factors in both forms, made by gonum in float64
// and then rounded.
type sample[T qrlib.Float] struct{ a, h, tau, q, r *qrlib.Batch[T] }

func newSample[T qrlib.Float](t testing.TB, shape qrlib.Shape, spec matgen.Spec) sample[T] {
	t.Helper()
	a, err := matgen.Generate[T](shape, spec)
	if err != nil {
		t.Fatal(err)
	}
	batch, m, n, k := a.Batch, a.M, a.N, a.K()
	s := sample[T]{a, a.Clone(), qrlib.NewBatch[T](batch, 1, k), qrlib.NewBatch[T](batch, m, k), qrlib.NewBatch[T](batch, k, n)}
	for b := range batch {
		h, tau, work := convert[float64](a.Matrix(b)), make([]float64, k), make([]float64, n)
		gonum.Implementation{}.Dgeqr2(m, n, h, n, tau, work)
		copy(s.h.Matrix(b), convert[T](h))
		copy(s.tau.Matrix(b), convert[T](tau))
		gonum.Implementation{}.Dorg2r(m, k, k, h, n, tau, work)
		for i := range m {
			copy(s.q.Matrix(b)[i*k:], convert[T](h[i*n:][:k]))
			for j := i; j < n; j++ {
				s.r.Set(b, i, j, s.h.At(b, i, j))
			}
		}
	}
	return s
}

func convert[To, From qrlib.Float](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}

// checker is one of the two checkers: the same tests run on both.
type checker[T qrlib.Float] struct {
	compact, explicit func(ctx context.Context, a, x, y *qrlib.Batch[T]) (Report, error)
}

func onHost[T qrlib.Float]() checker[T] { return checker[T]{Check[T], CheckQR[T]} }

func (c checker[T]) both(t *testing.T, s sample[T]) (compact, explicit Report) {
	t.Helper()
	compact, err := c.compact(t.Context(), s.a, s.h, s.tau)
	if err != nil {
		t.Fatal(err)
	}
	if explicit, err = c.explicit(t.Context(), s.a, s.q, s.r); err != nil {
		t.Fatal(err)
	}
	return compact, explicit
}

func shape(batch, m, n int) qrlib.Shape { return qrlib.Shape{Batch: batch, M: m, N: n} }

func TestRightFactorsPass(t *testing.T) {
	for _, family := range matgen.Families() {
		for _, size := range []qrlib.Shape{shape(2, 1, 1), shape(2, 7, 1), shape(2, 1, 7), shape(3, 33, 33), shape(1, 100, 37), shape(1, 37, 100)} {
			spec := matgen.Spec{Family: family, Cond: 6}
			requirePass(t, onHost[float32](), size, spec)
			requirePass(t, onHost[float64](), size, spec)
		}
	}
}

func requirePass[T qrlib.Float](t *testing.T, c checker[T], size qrlib.Shape, spec matgen.Spec) {
	t.Helper()
	if compact, explicit := c.both(t, newSample[T](t, size, spec)); !compact.Promise() || !explicit.Promise() {
		t.Errorf("%T %v %v:\n H, tau: %v\n Q, R: %v", T(0), size, spec, compact, explicit)
	}
}

// TestErrorsAreTheDefinedOnes compares with the definitions, worked out one
// reflector at a time on factors that are wrong enough to drown rounding.
func TestErrorsAreTheDefinedOnes(t *testing.T) {
	for _, size := range []qrlib.Shape{shape(1, 70, 41), shape(1, 41, 70)} {
		m, n, k := size.M, size.N, size.K()
		s := newSample[float64](t, size, matgen.Spec{Cond: 3})
		for i := range s.h.Data {
			s.h.Data[i] *= 1 + 1e-3*math.Sin(float64(i))
		}
		a, r, q := mat.NewDense(m, n, s.a.Data), mat.NewDense(m, n, nil), identity(m)
		for j := range k {
			v := mat.NewVecDense(m, nil)
			v.SetVec(j, 1)
			for i := j + 1; i < m; i++ {
				v.SetVec(i, s.h.At(0, i, j))
			}
			reflector := identity(m)
			reflector.RankOne(reflector, -s.tau.Data[j], v, v)
			q.Mul(q, reflector)
			copy(r.RawRowView(j)[j:], s.h.Data[j*n+j:])
		}
		var difference, gram mat.Dense
		difference.Mul(q.T(), a)
		difference.Sub(r, &difference)
		thin := q.Slice(0, m, 0, k)
		gram.Mul(thin.T(), thin)
		gram.Sub(&gram, identity(k))
		want := Errors{Residual: mat.Norm(&difference, 1) / mat.Norm(a, 1), Orthogonality: mat.Norm(&gram, 1)}
		for j := range n {
			want.ColumnResidual = max(want.ColumnResidual, mat.Norm(difference.ColView(j), 2)/mat.Norm(a.ColView(j), 2))
		}
		if got, _ := onHost[float64]().both(t, s); !agree(got.Errors, want, 1e-9, 0) {
			t.Errorf("%v: got %#v, want %#v", size, got.Errors, want)
		}
		got, err := Difference(t.Context(), s.a, s.h, s.tau)
		if err != nil || !mat.EqualApprox(mat.NewDense(m, n, got.Data), &difference, 1e-12) {
			t.Errorf("%v: Difference is not R − QᵀA (error %v)", size, err)
		}
	}
}

func identity(n int) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	for i := range n {
		a.Set(i, i, 1)
	}
	return a
}

func agree(a, b Errors, relative, absolute float64) bool {
	near := func(x, y float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= relative*min(x, y)+absolute
	}
	return near(a.Residual, b.Residual) && near(a.ColumnResidual, b.ColumnResidual) && near(a.Orthogonality, b.Orthogonality)
}

func TestWrongFactorsFail(t *testing.T) { testWrongFactorsFail(t, onHost[float32](), 100000) }

// testWrongFactorsFail damages the middle one of three matrices.
func testWrongFactorsFail(t *testing.T, c checker[float32], tallRows int) {
	size, nan, inf := shape(3, 40, 35), float32(math.NaN()), float32(math.Inf(1))
	other := newSample[float32](t, size, matgen.Spec{Seed: 1})
	for name, test := range map[string]struct {
		family matgen.Family
		damage func(s sample[float32])
	}{
		"an entry of R":       {matgen.Dense, func(s sample[float32]) { s.h.Matrix(1)[34]++; s.r.Matrix(1)[34]++ }},
		"the last tail entry": {matgen.Dense, func(s sample[float32]) { s.h.Matrix(1)[40*35-1] += 0.1; s.q.Matrix(1)[40*35-1] += 0.1 }},
		"tau, or a sign of Q": {matgen.Dense, func(s sample[float32]) { s.tau.Matrix(1)[20] *= 1.01; s.q.Matrix(1)[0] *= -1 }},
		"NaN in R":            {matgen.Dense, func(s sample[float32]) { s.h.Matrix(1)[3], s.r.Matrix(1)[3] = nan, nan }},
		"NaN in tau or Q":     {matgen.Zero, func(s sample[float32]) { s.tau.Matrix(1)[34], s.q.Matrix(1)[5] = nan, nan }},
		"Inf in unused tails": {matgen.Zero, func(s sample[float32]) { s.h.Matrix(1)[35], s.r.Matrix(1)[35] = inf, inf }},
		"NaN in A":            {matgen.Dense, func(s sample[float32]) { s.a.Matrix(1)[77] = nan }},
		"R of a zero matrix":  {matgen.Zero, func(s sample[float32]) { s.h.Matrix(1)[0], s.r.Matrix(1)[0] = 1e-40, 1e-40 }},
		"Q of a zero matrix":  {matgen.Zero, func(s sample[float32]) { s.tau.Matrix(1)[0], s.q.Matrix(1)[0] = 1, 0 }},
		"another's factors":   {matgen.Dense, func(s sample[float32]) { copy(s.a.Matrix(1), other.a.Matrix(1)) }},
		"R is not triangular": {matgen.Identity, func(s sample[float32]) {
			s.a.Set(1, 34, 0, 1)
			s.r.Set(1, 34, 0, 1)
		}},
	} {
		s := newSample[float32](t, size, matgen.Spec{Family: test.family})
		test.damage(s)
		compact, explicit := c.both(t, s)
		for _, report := range []Report{compact, explicit} {
			gate := Gate[float32](size.M, size.N)
			if report.Gate() || report.Promise() || report.Matrices[1].Within(gate) {
				t.Errorf("%s: passed with %v", name, report)
			}
			if !report.Matrices[0].Within(gate) || !report.Matrices[2].Within(gate) {
				t.Errorf("%s: a sound neighbour failed: %v", name, report.Matrices)
			}
		}
	}

	t.Run("untouched tall matrix", func(t *testing.T) {
		s := newSample[float32](t, shape(1, tallRows, 3), matgen.Spec{})
		s.h = s.a
		clear(s.tau.Data)
		if report, _ := c.both(t, s); report.Gate() || !(report.Residual > 0.9) || report.Orthogonality != 0 {
			t.Errorf("got %v, want a residual near 1", report)
		}
	})

	t.Run("small columns zeroed", func(t *testing.T) {
		s := newSample[float32](t, size, matgen.Spec{Cond: 12})
		for j := 25; j < size.N; j++ {
			for i := range j + 1 {
				s.h.Set(1, i, j, 0)
				s.r.Set(1, i, j, 0)
			}
		}
		compact, explicit := c.both(t, s)
		for _, report := range []Report{compact, explicit} {
			if !report.Gate() || report.Promise() || math.Abs(report.ColumnResidual-1) > 1e-3 {
				t.Errorf("got %v, want only the column residual to see it", report)
			}
		}
	})
}

func TestScaleChangesNoError(t *testing.T) {
	testScales(t, onHost[float32](), -90, 120)
	testScales(t, onHost[float64](), -950, 1018)
}

// testScales multiplies A and R by powers of two, which is exact.
func testScales[T qrlib.Float](t *testing.T, c checker[T], exponents ...int) {
	size := shape(1, 20, 9)
	for _, exponent := range exponents {
		s := newSample[T](t, size, matgen.Spec{})
		wantCompact, wantExplicit := c.both(t, s)
		for i := range size.M {
			for j := range size.N {
				s.a.Set(0, i, j, s.a.At(0, i, j)*T(math.Ldexp(1, exponent)))
				if i <= j {
					s.r.Set(0, i, j, s.r.At(0, i, j)*T(math.Ldexp(1, exponent)))
					s.h.Set(0, i, j, s.r.At(0, i, j))
				}
			}
		}
		compact, explicit := c.both(t, s)
		if compact.Errors != wantCompact.Errors || explicit.Errors != wantExplicit.Errors || compact.Residual == 0 {
			t.Errorf("%T times 2^%d: got %v and %v, want %v and %v", T(0), exponent, compact, explicit, wantCompact, wantExplicit)
		}
	}
}

func TestBounds(t *testing.T) {
	const e = 0x1p-23
	for _, test := range []struct{ got, want Errors }{
		{Gate[float32](512, 32), Errors{20 * 512 * e, math.Inf(1), 100 * 512 * e}},
		{Gate[float64](64, 100000), Errors{20 * 4096 * 0x1p-52, math.Inf(1), 100 * 4096 * 0x1p-52}},
		{Promise[float32](1, 1), Errors{20 * e, 1e-5, 2e-6}},
		{Promise[float32](512, 512), Errors{1e-5, 1e-5, 1024 * e}},
		{Promise[float32](4096, 7), Errors{2e-5, 2e-5, 8192 * e}},
	} {
		if !agree(test.got, test.want, 1e-15, 0) {
			t.Errorf("got %v, want %v", test.got, test.want)
		}
	}
	if (Report{}).Gate() || (Report{}).Promise() {
		t.Error("the report that comes with an error passes")
	}
}

func TestEmptyBatchesPass(t *testing.T) {
	for _, size := range []qrlib.Shape{shape(0, 3, 3), shape(2, 0, 2e9), shape(2, 2e9, 0)} {
		zeros := func(m, n int) *qrlib.Batch[float32] { return qrlib.NewBatch[float32](size.Batch, m, n) }
		a, k := zeros(size.M, size.N), size.K()
		compact, explicit := onHost[float32]().both(t, sample[float32]{a, a, zeros(1, k), zeros(size.M, k), zeros(k, size.N)})
		if !compact.Promise() || !explicit.Promise() || len(compact.Matrices) != size.Batch {
			t.Errorf("%v: %v and %v", size, compact, explicit)
		}
	}
}

func TestBadArguments(t *testing.T) {
	s := newSample[float32](t, shape(2, 50, 40), matgen.Spec{})
	_, swapped := Check(t.Context(), s.a, s.tau, s.h)
	_, missing := Check(t.Context(), s.a, nil, s.tau)
	_, transposed := CheckQR(t.Context(), s.a, s.r, s.q)
	for _, err := range []error{swapped, missing, transposed} {
		if !errors.Is(err, qrlib.ErrShape) {
			t.Errorf("got %v, want a bad shape", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Check(ctx, s.a, s.h, s.tau); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation: got %v", err)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, size := range []qrlib.Shape{shape(1000, 8, 8), shape(1, 512, 512), shape(1, 100000, 64)} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := newSample[float32](b, size, matgen.Spec{})
			for b.Loop() {
				if _, err := Check(b.Context(), s.a, s.h, s.tau); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
