// Package lm fits one linear model, and sums it up by the conventions of R's lm.
package lm

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"github.com/qrlab/qrlab/qrlib"
)

// Intercept is the name of the constant term.
const Intercept = "(Intercept)"

// Column is a named variable, with a value for each row.
type Column struct {
	Name   string
	Values []float64
}

// Problem is a response to be explained by some predictors.
type Problem struct {
	Response   Column
	Predictors []Column
	Weights    Column // without values for weights of one
	Intercept  bool
	Ridge      float64 // it leaves the intercept free
	Covariance bool    // whether to find it
	// RelativeRank says that the options include [qrlib.WithRelativeRank].
	RelativeRank bool
	Options      []qrlib.Option
}

// Term is the outcome for one predictor. A statistic that is not defined is NaN.
type Term struct {
	Name string
	// Dependent marks a combination of the terms before it, which was left out of the fit.
	Dependent                     bool
	Estimate, StandardError, T, P float64
}

// Summary is the outcome of a fit. A statistic that is not defined is NaN, as every
// test is under a ridge, whose estimates are biased.
type Summary struct {
	Terms []Term
	// Covariance, if it was asked for, has a row and a column for each term.
	Covariance [][]float64
	// Residuals are √w·(y − ŷ), of the rows with a weight over zero.
	Residuals                         []float64
	Rank                              int
	Condition                         float64
	Residual, Sigma, DegreesOfFreedom float64
	RSquared, AdjustedRSquared, F, FP float64
	// Explaining is the number of degrees of freedom of F's numerator.
	Explaining int
	Warnings   []qrlib.Warning
}

// Fit solves a problem in the arithmetic of T. Unlike [qrlib.Fit], it leaves out each
// term that depends on those before it.
func Fit[T qrlib.Float](ctx context.Context, p Problem) (*Summary, error) {
	terms := p.Predictors
	if p.Intercept {
		terms = append([]Column{{Intercept, slices.Repeat([]float64{1}, len(p.Response.Values))}}, terms...)
	}
	model := qrlib.Model[T]{A: batchOf[T](p, terms...), B: batchOf[T](p, p.Response), Ridge: p.Ridge}
	if p.Weights.Values != nil {
		model.Weights = batchOf[T](p, p.Weights)
	}
	if p.Intercept {
		model.Unpenalized = []int{0}
	}
	r, err := qrlib.Fit(ctx, model, p.Options...)
	if err != nil {
		return nil, err
	}
	kept := make([]int, len(terms))
	for j := range kept {
		kept[j] = j
	}
	if p.Ridge == 0 && r.Rank[0] < len(terms) {
		if kept, err = earliestIndependent[T](ctx, p, terms); err != nil {
			return nil, err
		}
		model.A, model.Unpenalized = batchOf[T](p, pick(terms, kept)...), nil
		if r, err = qrlib.Fit(ctx, model, p.Options...); err != nil {
			return nil, err
		}
	}

	s := &Summary{Rank: r.Rank[0], Condition: r.Condition[0], Residual: r.Residual[0][0], Sigma: r.Sigma[0][0], DegreesOfFreedom: r.DegreesOfFreedom[0]}
	s.Warnings = namedWarnings(r.Warnings, pick(terms, kept))
	s.Terms = summarizeTerms(p, terms, kept, r)
	s.Residuals = p.residuals(terms, s.Terms)
	s.judge(p)
	if p.Covariance {
		s.Covariance, err = covariance(ctx, r, kept, len(terms))
	}
	return s, err
}

// batchOf puts columns side by side. If memory is short, the library will refuse the batch.
func batchOf[T qrlib.Float](p Problem, columns ...Column) *qrlib.Batch[T] {
	b := qrlib.NewBatch[T](1, len(p.Response.Values), len(columns))
	for at := range b.Data {
		b.Data[at] = T(columns[at%b.N].Values[at/b.N])
	}
	return b
}

func pick(columns []Column, indices []int) (picked []Column) {
	for _, j := range indices {
		picked = append(picked, columns[j])
	}
	return picked
}

func (p Problem) weight(row int) float64 {
	if p.Weights.Values == nil {
		return 1
	}
	return p.Weights.Values[row]
}

// namedWarnings calls a column by its name, where the library gives its number.
func namedWarnings(warnings []qrlib.Warning, columns []Column) []qrlib.Warning {
	for i := range warnings {
		for j, column := range columns {
			if rest, ok := strings.CutPrefix(warnings[i].Message, fmt.Sprintf("column %d ", j)); ok {
				warnings[i].Message = fmt.Sprintf("column %q %s", column.Name, rest)
			}
		}
	}
	return warnings
}

func summarizeTerms[T qrlib.Float](p Problem, columns []Column, kept []int, r *qrlib.Regression[T]) []Term {
	nan, freedom := math.NaN(), r.DegreesOfFreedom[0]
	terms := make([]Term, len(columns))
	for j, column := range columns {
		terms[j] = Term{column.Name, true, nan, nan, nan, nan}
	}
	for k, j := range kept {
		term := &terms[j]
		term.Dependent, term.Estimate, term.StandardError = false, float64(r.X.Data[k]), float64(r.StandardErrors.Data[k])
		if p.Ridge == 0 {
			term.T = term.Estimate / term.StandardError
			term.P = tailOfF(term.T*term.T, 1, freedom)
		}
	}
	return terms
}

func (p Problem) residuals(columns []Column, terms []Term) (residuals []float64) {
	for i, y := range p.Response.Values {
		if p.weight(i) == 0 {
			continue
		}
		for j, term := range terms {
			if !term.Dependent {
				y -= term.Estimate * columns[j].Values[i]
			}
		}
		residuals = append(residuals, math.Sqrt(p.weight(i))*y)
	}
	return residuals
}

// judge compares the fit with that of the intercept alone or, without one, with no fit at all.
func (s *Summary) judge(p Problem) {
	var mean, weights, spread float64
	s.Explaining = s.Rank
	baseFreedom := float64(len(s.Residuals))
	if p.Intercept {
		s.Explaining, baseFreedom = max(s.Rank-1, 0), baseFreedom-1
		for i, y := range p.Response.Values {
			if w := p.weight(i); w > 0 {
				weights += w
				mean += (y - mean) * (w / weights)
			}
		}
	}
	for i, y := range p.Response.Values {
		if w := p.weight(i); w > 0 {
			spread = math.Hypot(spread, math.Sqrt(w)*(y-mean))
		}
	}
	s.RSquared, s.AdjustedRSquared, s.F, s.FP = math.NaN(), math.NaN(), math.NaN(), math.NaN()
	if spread == 0 {
		return
	}
	ratio := min(1, s.Residual/spread)
	if s.Explaining == 0 { // the two fits are one, and differ only by rounding
		ratio = 1
	}
	unexplained := ratio * ratio
	s.RSquared = 1 - unexplained
	if s.DegreesOfFreedom == 0 {
		return
	}
	s.AdjustedRSquared = 1 - unexplained*baseFreedom/s.DegreesOfFreedom
	if p.Ridge == 0 && s.Explaining > 0 {
		s.F = s.RSquared / float64(s.Explaining) / (unexplained / s.DegreesOfFreedom)
		s.FP = tailOfF(s.F, float64(s.Explaining), s.DegreesOfFreedom)
	}
}

// tailOfF is the chance that an F distribution exceeds f. The square of Student's t is
// an F with one degree of freedom above.
func tailOfF(f, above, below float64) float64 {
	if math.IsNaN(f) {
		return f
	}
	return mathext.RegIncBeta(below/2, above/2, below/(below+above*f))
}

// covariance has NaN for the terms that were left out, and where T overflows.
func covariance[T qrlib.Float](ctx context.Context, r *qrlib.Regression[T], kept []int, terms int) ([][]float64, error) {
	among, err := r.Covariance(ctx, 0)
	if among == nil {
		return nil, err
	}
	all := make([][]float64, terms)
	for j := range all {
		all[j] = slices.Repeat([]float64{math.NaN()}, terms)
	}
	for k, i := range kept {
		for l, j := range kept {
			all[i][j] = float64(among.At(0, k, l))
		}
	}
	return all, nil
}
