package lm

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/qrlab/qrlab/qrlib"
)

// earliestIndependent lists the terms that are not combinations of those before them.
// The library's own choice is the best conditioned, and could drop any of a dependent set.
//
// Columns of A depend on each other just as the rows of V do, where V is an orthonormal
// basis of A's row space. But V has lost A's ill conditioning, so that even in the order
// given, rounding error is easily told from a new direction.
func earliestIndependent[T qrlib.Float](ctx context.Context, p Problem, terms []Column) (kept []int, err error) {
	v, noise, err := rowSpace(ctx, p, batchOf[T](p, asRanked(p, terms)...))
	if err != nil {
		return nil, err
	}
	// Half way, in digits, from the noise to one. In any direction some row of V has 1/√N.
	least := min(math.Sqrt(noise), 0.5/math.Sqrt(float64(v.M)))
	var directions [][]float64
	for j := 0; j < v.M && len(kept) < v.N; j++ {
		row := make([]float64, v.N)
		for k := range row {
			row[k] = float64(v.At(0, j, k))
		}
		for range 2 { // Gram-Schmidt needs a second pass to stay orthogonal
			for _, direction := range directions {
				floats.AddScaled(row, -floats.Dot(row, direction), direction)
			}
		}
		if rest := floats.Norm(row, 2); rest > least {
			floats.Scale(1/rest, row)
			directions, kept = append(directions, row), append(kept, j)
		}
	}
	return kept, nil
}

// rowSpace gives V, which is N×rank, and about how large its errors are.
func rowSpace[T qrlib.Float](ctx context.Context, p Problem, a *qrlib.Batch[T]) (v *qrlib.Batch[T], noise float64, err error) {
	f, err := qrlib.Factor(ctx, a, append([]qrlib.Option{qrlib.WithPivoting()}, p.Options...)...)
	if err != nil {
		return nil, 0, err
	}
	r, rank := f.R(), f.Rank[0]
	rows := qrlib.NewBatch[T](1, a.N, rank)
	for place, column := range f.Perm[0] {
		for k := range rank {
			rows.Set(0, column, k, r.At(0, k, place))
		}
	}
	if rank > 0 {
		noise = epsilon[T]() * math.Abs(float64(r.At(0, 0, 0)/r.At(0, rank-1, rank-1)))
	}
	v, _, err = qrlib.QR(ctx, rows, p.Options...)
	return v, noise, err
}

// asRanked weights the rows and, unless the rank is relative, scales the columns to unit
// length. Pivoting then takes them in the order in which the rank rule does.
func asRanked(p Problem, terms []Column) []Column {
	scaled := make([]Column, len(terms))
	for j, term := range terms {
		values := make([]float64, len(term.Values))
		for i, x := range term.Values {
			if w := p.weight(i); w > 0 {
				values[i] = math.Sqrt(w) * x
			}
		}
		if length := floats.Norm(values, 2); length > 0 && !p.RelativeRank {
			for i := range values {
				values[i] /= length
			}
		}
		scaled[j].Values = values
	}
	return scaled
}

func epsilon[T qrlib.Float]() float64 {
	if _, single := any(T(0)).(float32); single {
		return 0x1p-23
	}
	return 0x1p-52
}
