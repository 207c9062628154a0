package filejob

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// The modes, which say what a factorization returns, as in NumPy.
const (
	Raw      = "raw"      // h and tau
	Reduced  = "reduced"  // the thin q, and r
	Complete = "complete" // the square q, and r with the rows of A
	ROnly    = "r"
)

// Factoring is a request to factor a file.
type Factoring struct {
	Config
	Mode     string
	Positive bool
	Pivot    bool
	NoCheck  bool
	Shard    Shard
	// Arithmetic spells the options that set the accuracy, which all shards must share.
	Arithmetic string
}

// Factored tells what a [Factoring] did.
type Factored struct {
	First, Count int // the matrices that were factored
	Variant      qrlib.Variant
	Precision    qrlib.Precision
	Time         time.Duration // in the library, without reading, checking and writing
	Arrays       []Array
	Ranks        Span // with pivoting
	Accuracy
}

// Run factors the file's matrices, or the shard's part of them.
func (j Factoring) Run(ctx context.Context, file *matio.File) (*Factored, error) {
	if j.Float64 {
		return factor[float64](ctx, j, file)
	}
	return factor[float32](ctx, j, file)
}

func factor[T qrlib.Float](ctx context.Context, j Factoring, file *matio.File) (*Factored, error) {
	first, end := j.Shard.part(file.Shape().Batch)
	result := &Factored{First: first, Count: end - first}
	leading := leadingDims(file)
	if j.Shard != (Shard{}) {
		leading = []int{result.Count}
	}
	result.Arrays = factorArrays[T](j, leading, file.Shape())
	out, err := newSink(j.Output, slices.Concat(result.Arrays, j.shardArrays(file)))
	if err != nil {
		return nil, err
	}
	defer out.discard()
	err = j.eachChunk(ctx, first, end, factorCost[T](j, file.Shape()), func(first, count int) error {
		a, err := readFinite[T](file, first, count)
		if err != nil {
			return err
		}
		j.start(first == result.First)
		return renumber(factorChunk(ctx, j, a, first, out, result), file, first)
	})
	if err == nil {
		err = putShard[T](ctx, j, file, out)
	}
	if err != nil {
		return nil, err
	}
	copy(result.Arrays, out.arrays)
	return result, out.commit()
}

// factorArrays lists what the request returns, the largest usually first.
func factorArrays[T qrlib.Float](j Factoring, leading []int, s qrlib.Shape) []Array {
	arrays := map[string][]Array{
		Raw:      {newArray[T]("h", leading, s.M, s.N), newArray[T]("tau", leading, s.K())},
		Reduced:  {newArray[T]("q", leading, s.M, s.K()), newArray[T]("r", leading, s.K(), s.N)},
		Complete: {newArray[T]("q", leading, s.M, s.M), newArray[T]("r", leading, s.M, s.N)},
		ROnly:    {newArray[T]("r", leading, s.K(), s.N)},
	}[j.Mode]
	if j.Pivot {
		arrays = append(arrays, newArray[int64]("perm", leading, s.N), newArray[int64]("rank", leading))
	}
	return arrays
}

func factorCost[T qrlib.Float](j Factoring, s qrlib.Shape) cost {
	entries := float64(s.M) * float64(s.N)
	elements := 2 * entries // A and H
	for _, a := range factorArrays[T](j, nil, s) {
		if a.Name != "h" {
			elements += a.Size()
		}
	}
	if j.Pivot {
		elements += 2*entries + 4*float64(s.N) // the pass for the rank, A·P, and perm as integers
	}
	if entries == 0 {
		return cost{held: elements * sizeOf[T]()}
	}
	qColumns := s.K()
	if j.Mode == Complete {
		qColumns = s.M
	}
	return cost{held: elements * sizeOf[T](), scratch: func(count int) float64 {
		chunk := qrlib.Shape{Batch: count, M: s.M, N: s.N}
		bytes := workspace[T](j.Config, chunk)
		if j.Mode == Reduced || j.Mode == Complete || j.Pivot {
			bytes *= 2 // a second pass has a workspace of its own
		}
		if j.Pivot {
			bytes += pivotScratch(chunk)
		}
		if j.Pivot && !j.Device.IsGPU() {
			bytes += columnsScratch[T](chunk)
		}
		if !j.NoCheck {
			bytes += verify.ScratchBytes(chunk, qColumns)
		}
		return bytes
	}}
}

func factorChunk[T qrlib.Float](ctx context.Context, j Factoring, a *qrlib.Batch[T], first int, out *sink, result *Factored) error {
	options := j.options()
	if j.Pivot {
		options = append(options, qrlib.WithPivoting())
	}
	if j.Positive {
		options = append(options, qrlib.WithPositiveDiagonal())
	}
	start := time.Now()
	f, err := qrlib.Factor(ctx, a, options...)
	if err != nil {
		return err
	}
	left, right, err := factorsInMode(ctx, f, j.Mode)
	if err != nil {
		return err
	}
	result.Time += time.Since(start)
	if first == result.First {
		result.Variant, result.Precision = f.Variant(), f.Precision()
	}

	put(out, out.arrays[0].Name, left.Data)
	if right != nil {
		put(out, out.arrays[1].Name, right.Data)
	}
	if j.Pivot {
		put(out, "perm", convert[int64](slices.Concat(f.Perm...)))
		put(out, "rank", convert[int64](f.Rank))
		result.Ranks.include(f.Rank)
	}
	if out.err != nil || j.NoCheck || len(a.Data) == 0 {
		return out.err
	}

	permuteColumns(a, f.Perm)
	var report verify.Report
	if j.Mode == Reduced || j.Mode == Complete {
		report, err = verify.CheckQR(ctx, a, left, right)
	} else {
		report, err = verify.Check(ctx, a, f.H, f.Tau)
	}
	addReport(&result.Accuracy, report, a, first)
	return err
}

// factorsInMode returns a mode's one or two arrays, in the order of factorArrays.
func factorsInMode[T qrlib.Float](ctx context.Context, f *qrlib.Factorization[T], mode string) (left, right *qrlib.Batch[T], err error) {
	switch mode {
	case Raw:
		return f.H, f.Tau, nil
	case Reduced:
		left, err = f.Q(ctx)
		return left, f.R(), err
	case Complete:
		left, err = f.FullQ(ctx)
		return left, f.FullR(), err
	case ROnly:
		return f.R(), nil, nil
	}
	return nil, nil, fmt.Errorf("%w: unknown mode %q", qrlib.ErrOption, mode)
}

// permuteColumns turns A into A·P.
func permuteColumns[T qrlib.Float](a *qrlib.Batch[T], perms [][]int) {
	var original []T
	for matrix, perm := range perms {
		for row := range slices.Chunk(a.Matrix(matrix), max(a.N, 1)) {
			original = append(original[:0], row...)
			for j, from := range perm {
				row[j] = original[from]
			}
		}
	}
}

// Span is the least and the greatest of some numbers.
type Span struct {
	Min, Max int
	Count    int // of the numbers
}

func (s *Span) include(numbers []int) {
	for _, n := range numbers {
		if s.Count == 0 {
			s.Min, s.Max = n, n
		}
		s.Min, s.Max, s.Count = min(s.Min, n), max(s.Max, n), s.Count+1
	}
}

// String gives "3" or "2 to 3".
func (s Span) String() string {
	if s.Min == s.Max {
		return fmt.Sprint(s.Min)
	}
	return fmt.Sprintf("%d to %d", s.Min, s.Max)
}
