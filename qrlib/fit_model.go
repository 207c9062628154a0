package qrlib

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrWeights marks a weight that is negative or not finite.
var ErrWeights = errors.New("bad weights")

// Model is a batch of linear regressions. For each column b of B, [Fit] minimises
//
//	Σᵢ wᵢ·(bᵢ − aᵢ·x)² + Ridge·Σⱼ xⱼ²
//
// where aᵢ is row i of A. Any of A, B and Weights may be one matrix, which then
// serves every system. Nothing is centred or scaled, and an intercept is a column of ones.
type Model[T Float] struct {
	// A is M×N, and B is M×P.
	A, B *Batch[T]
	// Weights is M×1, or nil for weights of one. A row of weight zero is left out,
	// and may hold NaN.
	Weights *Batch[T]
	// Ridge is the penalty λ, or zero for none.
	Ridge float64
	// Unpenalized lists the columns, such as an intercept's, that the penalty leaves out.
	Unpenalized []int
}

func (m Model[T]) check() error {
	if err := checkNamed("A", m.A); err != nil {
		return err
	}
	if err := checkRightHandSides(m.A.Shape, m.B); err != nil {
		return err
	}
	if root := T(math.Sqrt(m.Ridge)); !allFinite([]T{root}) || (root == 0 && m.Ridge != 0) {
		return fmt.Errorf("%w: the ridge is %g, but it must be zero, or positive with a square root that is a finite %T", ErrOption, m.Ridge, root)
	}
	for _, column := range m.Unpenalized {
		if column < 0 || column >= m.A.N {
			return fmt.Errorf("%w: column %d is unpenalized, but A has %d, counting from 0", ErrOption, column, m.A.N)
		}
	}
	if m.Weights == nil {
		return nil
	}
	return m.checkWeights()
}

func (m Model[T]) checkWeights() error {
	w := m.Weights
	if err := checkNamed("weights", w); err != nil {
		return err
	}
	systems, _ := broadcast(m.A.Batch, m.B.Batch)
	systems, ok := broadcast(systems, w.Batch)
	if !ok || w.M != m.A.M || w.N != 1 {
		return fmt.Errorf("%w: A is %v and B is %v, so the weights must be %d×1, one for all systems or one for each, not %v",
			ErrShape, m.A.Shape, m.B.Shape, m.A.M, w.Shape)
	}
	for at, weight := range w.Data {
		if weight < 0 || !allFinite(w.Data[at:at+1]) {
			return fmt.Errorf("%w: row %d of matrix %d has the weight %v, but a weight must be finite and not negative", ErrWeights, at%w.M, at/w.M, weight)
		}
	}
	return checkReportSize(Shape{systems, m.A.M, m.A.N}, m.B.N)
}

func (m Model[T]) weight(matrix, i int) float64 {
	if m.Weights == nil {
		return 1
	}
	return float64(m.Weights.Data[m.Weights.serving(matrix)*m.A.M+i])
}

// isFinite reports whether the rows that count in one system are free of NaN and Inf.
func (m Model[T]) isFinite(matrix int) bool {
	for i := range m.A.M {
		finite := allFinite(m.A.row(m.A.serving(matrix), i)) && allFinite(m.B.row(m.B.serving(matrix), i))
		if !finite && m.weight(matrix, i) > 0 {
			return false
		}
	}
	return true
}

// weightedSystem is a Model as a plain least-squares problem:
//
//	a = ⎡ √λ·I ⎤    b = ⎡  0   ⎤
//	    ⎣ √W·A ⎦        ⎣ √W·B ⎦
//
// The penalty's rows come first. A reflector keeps the digits of light rows under
// heavy ones, so however large λ is, it does not drown the data.
type weightedSystem[T Float] struct {
	a, b         *Batch[T]
	penaltyRows  int   // N, or none without a ridge
	observations []int // for each matrix of a, the rows with a weight over zero
}

func (m Model[T]) system(c config) (*weightedSystem[T], error) {
	s := new(weightedSystem[T])
	if m.Ridge > 0 {
		s.penaltyRows = m.A.N
	}
	var errA, errB error
	s.a, errA = m.weighted(c, m.A, s.penaltyRows)
	s.b, errB = m.weighted(c, m.B, s.penaltyRows)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, fmt.Errorf("the weighted system: %w", err)
	}
	s.observations = make([]int, s.a.Batch)
	eachMatrix(c, s.a.with(s.a.M, 1), func(matrix int) {
		for j := range s.penaltyRows {
			if !slices.Contains(m.Unpenalized, j) {
				s.a.Set(matrix, j, j, T(math.Sqrt(m.Ridge)))
			}
		}
		for i := range m.A.M {
			if m.weight(matrix, i) > 0 {
				s.observations[matrix]++
			}
		}
	})
	return s, nil
}

// weighted is √W times some matrices, under so many rows of zeros.
func (m Model[T]) weighted(c config, from *Batch[T], zeroRows int) (*Batch[T], error) {
	count := from.Batch
	if m.Weights != nil {
		count, _ = broadcast(count, m.Weights.Batch)
	} else if zeroRows == 0 {
		return from, nil
	}
	to, err := allocate[T](Shape{count, zeroRows + from.M, from.N})
	if err != nil {
		return nil, err
	}
	eachMatrix(c, to.Shape, func(matrix int) {
		for i := range from.M {
			if weight := m.weight(matrix, i); weight > 0 {
				scaleInto(to.row(matrix, zeroRows+i), math.Sqrt(weight), from.row(from.serving(matrix), i))
			}
		}
	})
	return to, nil
}

// measureResiduals finds ‖b − a·x‖₂ of one system, without the penalty's rows.
func (s *weightedSystem[T]) measureResiduals(matrix int, x *Batch[T], residuals []float64) {
	design, response, solution := s.a.serving(matrix), s.b.serving(matrix), x.Matrix(matrix)
	misfits := make([]float64, s.a.M-s.penaltyRows)
	for p := range residuals {
		for i := range misfits {
			misfit := float64(s.b.At(response, s.penaltyRows+i, p))
			for j, entry := range s.a.row(design, s.penaltyRows+i) {
				misfit -= float64(entry) * float64(solution[j*x.N+p])
			}
			misfits[i] = misfit
		}
		residuals[p] = length(misfits)
	}
}
