package filejob

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// keptWarnings is how many warnings a Solved holds without KeepAll.
const keptWarnings = 5

// Solving is a request for the least-squares solutions of A·X = B.
type Solving struct {
	Config
	// KeepAll asks for the report of every matrix, whose size grows with the batch.
	KeepAll bool
}

// Solved tells what a [Solving] did.
type Solved struct {
	Time time.Duration // in the library
	// Systems is how many were solved, and Leading the dimensions of that batch.
	Systems int
	Leading []int
	// Arrays are x, residual, rank and condition; a .npy file gets only x.
	Arrays       []Array
	Ranks        Span
	MaxResidual  float64
	MaxCondition float64
	Warned       int // the number of warnings
	// Report has every matrix with KeepAll, and otherwise the first few warnings.
	qrlib.Report
}

// Run solves a system for each matrix of a and the one of b beside it. A file of
// one matrix serves all those of the other.
func (j Solving) Run(ctx context.Context, a, b *matio.File) (*Solved, error) {
	if j.Float64 {
		return solve[float64](ctx, j, a, b)
	}
	return solve[float32](ctx, j, a, b)
}

func solve[T qrlib.Float](ctx context.Context, j Solving, aFile, bFile *matio.File) (*Solved, error) {
	sides, err := newRightSides[T](aFile, bFile)
	if err != nil {
		return nil, err
	}
	s, leading, readA := aFile.Shape(), leadingDims(aFile), chunksOf[T](aFile)
	if s.Batch == 1 && sides.matrices != 1 {
		s.Batch, leading = sides.matrices, leadingDims(bFile)
	}
	arrays := []Array{newArray[T]("x", leading, append([]int{s.N}, sides.dims...)...)}
	if !strings.EqualFold(filepath.Ext(j.Output), ".npy") {
		arrays = append(arrays, newArray[float64]("residual", leading, sides.dims...), newArray[int64]("rank", leading), newArray[float64]("condition", leading))
	}
	out, err := newSink(j.Output, arrays)
	if err != nil {
		return nil, err
	}
	defer out.discard()

	result := &Solved{Systems: s.Batch, Leading: leading, Arrays: arrays}
	each := solveCost[T](j, aFile.Shape(), sides.columns)
	err = j.eachChunk(ctx, 0, s.Batch, each, func(first, count int) error {
		a, err := readA(first, count)
		if err != nil {
			return err
		}
		b, err := sides.read(first, count)
		if err != nil {
			return err
		}
		j.start(first == 0)
		start := time.Now()
		solution, err := qrlib.LeastSquares(ctx, a, b, j.options()...)
		if err != nil {
			return renumber(err, aFile, first)
		}
		result.Time += time.Since(start)
		put(out, "x", solution.X.Data)
		result.add(solution.Report, first, j.KeepAll, out)
		return out.err
	})
	if err != nil {
		return nil, err
	}
	return result, out.commit()
}

func solveCost[T qrlib.Float](j Solving, s qrlib.Shape, sides int) cost {
	m, n, p := float64(s.M), float64(s.N), float64(sides)
	// The inputs, and the library's scaled and factored copies.
	ofA, ofB := 3*m*n*sizeOf[T](), 2*(m+n)*p*sizeOf[T]()+p*sizeOf[float64]()
	each, shared := cost{held: ofA + ofB}, 0.0
	if s.Batch == 1 { // the library also lays the right-hand sides side by side, in float64
		each.held, shared = ofB+2*(m+n)*p*sizeOf[float64](), ofA
	}
	each.scratch = func(count int) float64 {
		count = min(count, s.Batch)
		tall := qrlib.Shape{Batch: count, M: max(s.M, s.N), N: s.K()}
		return shared + 2*workspace[T](j.Config, tall) + pivotScratch(qrlib.Shape{Batch: count, M: s.M, N: s.N})
	}
	if j.KeepAll {
		const reportBytes, residualBytes = 1024, 160 // with a warning, and as text
		each.kept = reportBytes + p*residualBytes
	}
	return each
}

func (r *Solved) add(chunk qrlib.Report, first int, keepAll bool, out *sink) {
	residuals := slices.Concat(chunk.Residual...)
	put(out, "residual", residuals)
	put(out, "rank", convert[int64](chunk.Rank))
	put(out, "condition", chunk.Condition)
	r.Ranks.include(chunk.Rank)
	r.MaxResidual = slices.Max(append(residuals, r.MaxResidual))
	r.MaxCondition = slices.Max(append(slices.Clip(chunk.Condition), r.MaxCondition))
	r.Warned += len(chunk.Warnings)
	for _, warning := range chunk.Warnings {
		if warning.Matrix += first; keepAll || len(r.Warnings) < keptWarnings {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	if keepAll {
		r.Residual = append(r.Residual, chunk.Residual...)
		r.Rank = append(r.Rank, chunk.Rank...)
		r.Condition = append(r.Condition, chunk.Condition...)
	}
}

// chunksOf reads the matrices that a chunk of the systems needs. A file's only matrix
// serves them all, and is read once.
func chunksOf[T qrlib.Float](file *matio.File) func(first, count int) (*qrlib.Batch[T], error) {
	if file.Shape().Batch != 1 {
		return func(first, count int) (*qrlib.Batch[T], error) { return readFinite[T](file, first, count) }
	}
	only := sync.OnceValues(func() (*qrlib.Batch[T], error) { return readFinite[T](file, 0, 1) })
	return func(_, _ int) (*qrlib.Batch[T], error) { return only() }
}

// rightSides is the file B, seen as a batch of matrices.
type rightSides[T qrlib.Float] struct {
	matrices int
	columns  int
	dims     []int // of a row of B or X: none if B holds vectors
	read     func(first, count int) (*qrlib.Batch[T], error)
}

// newRightSides follows torch's rule: B holds vectors if its shape is that of A
// without the last dimension.
func newRightSides[T qrlib.Float](a, b *matio.File) (rightSides[T], error) {
	s, leading := a.Shape(), leadingDims(a)
	sides := rightSides[T]{matrices: b.Shape().Batch, columns: b.Shape().N, read: chunksOf[T](b)}
	switch paired := slices.Equal(leadingDims(b), leading) || s.Batch == 1 || sides.matrices == 1; {
	case len(leading) > 0 && slices.Equal(b.Dims(), append(leading, s.M)):
		all, err := readFinite[T](b, 0, b.Shape().Batch) // 1/n of the size of A
		sides.matrices, sides.columns = s.Batch, 1
		sides.read = func(first, count int) (*qrlib.Batch[T], error) {
			return qrlib.WrapBatch(all.Data[first*s.M:(first+count)*s.M], count, s.M, 1)
		}
		return sides, err
	case paired && b.Shape().M == s.M:
		if len(b.Dims()) > 1 {
			sides.dims = []int{sides.columns}
		}
		return sides, nil
	}
	return sides, fmt.Errorf("%w: A (%s) is %s and B (%s) is %s, but they need the same number of rows, and the same batch unless one is a single matrix",
		qrlib.ErrShape, a.Name(), FormatDims(a.Dims()), b.Name(), FormatDims(b.Dims()))
}
