package verify

import (
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
)

// Summary gathers the results of one matrix size in one precision.
type Summary struct {
	M, N      int
	Precision qrlib.Precision
	Batches   []int
	Variants  []qrlib.Variant

	Cases, Failed, Skipped, Matrices int

	// Worst has the worst of each error, and Bound is what it is held to.
	Worst, Bound Errors
	// Hardest is the case that came nearest to a bound, or went furthest over.
	Hardest Result
}

// Summarize gathers results by size and precision, in order of appearance.
func Summarize(results []Result) []Summary {
	var summaries []Summary
	for _, r := range results {
		i := slices.IndexFunc(summaries, func(s Summary) bool { return s.M == r.Shape.M && s.N == r.Shape.N && s.Precision == r.Precision })
		if i < 0 {
			i = len(summaries)
			summaries = append(summaries, Summary{M: r.Shape.M, N: r.Shape.N, Precision: r.Precision, Bound: r.Bound})
		}
		summaries[i].add(r)
	}
	return summaries
}

func (s *Summary) add(r Result) {
	if s.Cases++; r.Skipped != "" {
		s.Skipped++
		return
	}
	if r.Failure != "" {
		s.Failed++
	}
	if !slices.Contains(s.Batches, r.Shape.Batch) {
		s.Batches = append(s.Batches, r.Shape.Batch)
	}
	if r.Variant != "" && !slices.Contains(s.Variants, r.Variant) {
		s.Variants = append(s.Variants, r.Variant)
	}
	s.Matrices += r.Matrices
	s.Worst = s.Worst.worse(r.Errors)
	if s.Cases-s.Skipped == 1 || r.strain() > s.Hardest.strain() {
		s.Hardest = r
	}
}

// strain is the largest ratio of an error to its bound, or else the residual
// where there is no bound.
func (r Result) strain() float64 {
	e, bound := r.Errors, r.Bound
	switch {
	case !e.Within(e):
		return math.Inf(1)
	case math.IsInf(bound.Residual, 1):
		return e.Residual
	}
	return max(e.Residual/bound.Residual, min(e.ColumnResidual, math.MaxFloat64)/bound.ColumnResidual, e.Orthogonality/bound.Orthogonality)
}
