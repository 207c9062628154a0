package qrlib_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// size is the shape of one matrix.
type size struct{ m, n int }

func (s size) String() string { return fmt.Sprintf("%dx%d", s.m, s.n) }

// The sizes are degenerate, odd, tall and wide, and cross every default block width.
var (
	simulatorSizes = []size{{0, 3}, {1, 1}, {7, 1}, {1, 7}, {33, 31}, {21, 70}, {141, 135}, {530, 9}}
	cpuSizes       = []size{{0, 3}, {3, 0}, {1, 1}, {2, 2}, {7, 1}, {1, 7}, {32, 32}, {100, 37}, {37, 100}, {141, 135}, {1100, 9}}
	gpuSizes       = slices.Concat(cpuSizes, []size{{301, 301}, {130, 515}, {1000, 200}, {4099, 70}})
	// The options are tried on fewer, and on the last only by a real GPU.
	optionSizes = []size{{21, 70}, {141, 135}, {1000, 200}}
)

func conformanceSizes(p place) []size {
	switch {
	case p.slow():
		return simulatorSizes
	case p.fast():
		return gpuSizes
	}
	return cpuSizes
}

// choice is some options besides the variant and the precision.
type choice struct {
	name    string
	width   int // that the options ask for, if any
	options []qrlib.Option
}

func conformanceChoices() []choice {
	ofWidth := func(name string, width int, more ...qrlib.Option) choice {
		return choice{name, width, append(more, qrlib.WithWidth(width))}
	}
	choices := []choice{
		ofWidth("width=1", 1),
		ofWidth("width=7,inner=3", 7, qrlib.WithInnerWidth(3)),
		ofWidth("width=48,inner=8", 48, qrlib.WithInnerWidth(8)),
		ofWidth("width=128", 128),
		ofWidth("deflation", 16, qrlib.WithDeflation(deflation)),
		{name: "without-hopper", options: []qrlib.Option{qrlib.WithoutHopper()}},
	}
	for _, builder := range qrlib.TBuilders() {
		choices = append(choices, choice{name: string(builder), options: []qrlib.Option{qrlib.WithTBuilder(builder)}})
	}
	return choices
}

// hardSpecs lists the inputs of a batch, the most telling first, since a large
// size takes only the first few. The very first is well conditioned.
func hardSpecs() []matgen.Spec {
	specs := []matgen.Spec{
		{Family: matgen.Dense}, {Family: matgen.Ones}, {Family: matgen.Upper, Cond: 2}, {Family: matgen.RowScale},
		{Family: matgen.Dense, Cond: 12, Scale: 1e30}, {Family: matgen.Gram, Scale: 1e-30},
	}
	for _, family := range matgen.Families() {
		if family != matgen.Ones && family != matgen.RowScale {
			specs = append(specs, matgen.Spec{Family: family, Cond: 6})
		}
	}
	return append(specs, matgen.Spec{Family: matgen.NearCollinear}, matgen.Spec{Family: matgen.Ones, Scale: 1e20}, matgen.Spec{Scale: 1e-20})
}

// hardBatch is a matrix for each spec, followed by ones that must be refused.
type hardBatch[T qrlib.Float] struct {
	*qrlib.Batch[T]
	specs  []matgen.Spec
	faults qrlib.MatrixError
	// h and tau are LAPACK's for the first matrix.
	h, tau []float64
}

// hardBatches keeps each batch, as every variant and precision asks for it.
var hardBatches sync.Map

func hardBatchFor[T qrlib.Float](t *testing.T, p place, s size) *hardBatch[T] {
	t.Helper()
	specs := hardSpecs()
	if limit := map[bool]int{false: 5000, true: 100_000}[p.fast()]; s.m*s.n > limit || p.slow() && s.m*s.n > 1100 {
		specs = specs[:6]
	}
	build := sync.OnceValues(func() (*hardBatch[T], error) { return newHardBatch[T](s, specs) })
	known, _ := hardBatches.LoadOrStore(fmt.Sprint(s, len(specs), epsilon[T]()), build)
	return must(known.(func() (*hardBatch[T], error))())(t)
}

func newHardBatch[T qrlib.Float](s size, specs []matgen.Spec) (*hardBatch[T], error) {
	b := &hardBatch[T]{Batch: qrlib.NewBatch[T](0, s.m, s.n), specs: specs}
	add := func(matrix []T) int {
		b.Data = append(b.Data, matrix...)
		b.Batch.Batch++
		return b.Batch.Batch - 1
	}
	for i, spec := range specs {
		spec.Seed = uint64(i)
		one, err := matgen.Generate[T](shapeOf(1, s.m, s.n), spec)
		if err != nil {
			return nil, err
		}
		add(one.Data)
	}
	if s.m*s.n == 0 {
		return b, nil
	}
	for at, poison := range []float64{math.NaN(), math.Inf(-1)} { // in the first entry, then in the last
		matrix := slices.Clone(b.Matrix(0))
		matrix[at*(len(matrix)-1)] = T(poison)
		b.faults.NotFinite = append(b.faults.NotFinite, add(matrix))
	}
	if s.m > 1 {
		b.faults.Overflow = []int{add(slices.Repeat([]T{largest[T]()}, s.m*s.n))}
	}
	b.h, b.tau = converted[float64](first(b.Batch, 1)).Data, make([]float64, min(s.m, s.n))
	work := make([]float64, 64*s.n)
	gonum.Implementation{}.Dgeqrf(s.m, s.n, b.h, s.n, b.tau, work, len(work))
	return b, nil
}
