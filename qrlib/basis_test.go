package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

// checkOrthonormal wants VᵀV to be ones for the vectors of each matrix, and zeros for its padding.
func checkOrthonormal[T qrlib.Float](t *testing.T, label string, basis *qrlib.Basis[T], dimensions []int) {
	t.Helper()
	v := basis.Vectors
	if !slices.Equal(basis.Dimension, dimensions) || v.N != slices.Max(dimensions) {
		t.Fatalf("%s: %v has the dimensions %v, want %v", label, v.Shape, basis.Dimension, dimensions)
	}
	want := rearranged(v.Batch, v.N, v.N, func(matrix, i, j int) T { return map[bool]T{true: 1}[i == j && i < dimensions[matrix]] })
	near(t, label+": VᵀV", times(transposed(v), v).Data, want.Data, 50*epsilon[T]())
}

func projection[T qrlib.Float](basis *qrlib.Basis[T]) *qrlib.Batch[float64] {
	return times(basis.Vectors, transposed(basis.Vectors))
}

func TestBasesSpanTheirSpaces(t *testing.T) {
	inBothTypes(t, basesSpan[float32], basesSpan[float64])
}

func basesSpan[T qrlib.Float](t *testing.T, p place) {
	type mixture struct {
		size
		ranks []int
	}
	cases := []mixture{{size{12, 5}, []int{5, 3, 0, 1}}, {size{5, 12}, []int{2, 5, 4}}, {size{5, 12}, []int{5, 5}}, {size{12, 5}, []int{5}}}
	if !p.slow() {
		cases = append(cases, mixture{size{150, 140}, []int{70, 9}}, mixture{size{40, 150}, []int{33, 40}})
	}
	for _, c := range cases {
		parallel(t, fmt.Sprint(c), func(t *testing.T) {
			a, nullities := qrlib.NewBatch[T](len(c.ranks), c.m, c.n), make([]int, len(c.ranks))
			for matrix, rank := range c.ranks {
				copy(a.Matrix(matrix), ofRank[T](t, shapeOf(1, c.m, c.n), rank).Data)
				nullities[matrix] = c.n - rank
			}
			columns, null := must(qrlib.ColumnSpace(t.Context(), a, p.with()...))(t), must(qrlib.NullSpace(t.Context(), a, p.with()...))(t)
			checkOrthonormal(t, "the range", columns, c.ranks)
			checkOrthonormal(t, "the null space", null, nullities)
			near(t, "A, projected on its range", times(projection(columns), a).Data, a.Data, 200*epsilon[T]())
			image := times(a, null.Vectors).Data
			size := slices.Max(converted[float64](a).Data)
			near(t, "A·Z, beside A", append(image, size), append(make([]float64, len(image)), size), 200*epsilon[T]())
			if columns.Warnings != nil || null.Warnings != nil {
				t.Errorf("the warnings are %v and %v", columns.Warnings, null.Warnings)
			}
		})
	}
}

// The columns are 1, x and 3x, where x is so long that pivoting takes the last two first.
func TestBasesOfColumnsInDifferentUnits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		inUnit := func(unit float64) *qrlib.Batch[float64] {
			return rearranged(1, 6, 3, func(_, i, j int) float64 {
				x := unit * float64(1+i*(i+1)/2)
				return []float64{1, x / 3, x}[j]
			})
		}
		columns, null := must(qrlib.ColumnSpace(t.Context(), inUnit(1e17), p.with()...))(t), must(qrlib.NullSpace(t.Context(), inUnit(1e17), p.with()...))(t)
		checkOrthonormal(t, "the range", columns, []int{2})
		near(t, "all three columns, projected on the range", times(projection(columns), inUnit(1)).Data, inUnit(1).Data, 1e-15)
		// The rounding of x/3 is as large as the ones, so it decides their part in the null space.
		if len(columns.Warnings) != 1 || columns.Warnings[0].Kind != qrlib.TinyColumn || len(null.Warnings) != 2 || null.Warnings[0].Kind != qrlib.IllConditioned {
			t.Errorf("the warnings are %v and %v", columns.Warnings, null.Warnings)
		}
		checkOrthonormal(t, "by the relative rule", must(qrlib.ColumnSpace(t.Context(), inUnit(1e17), p.with(qrlib.WithRelativeRank())...))(t), []int{1})
	})
}

// A long column that has no part in a dependence does not blur it.
func TestNullSpaceOfIndicatorsBesideALongColumn(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := rearranged(1, 9, 4, func(_, i, j int) float64 {
			return []float64{1, float64(i % 2), float64(1 - i%2), 1e11 * math.Sqrt(float64(i))}[j]
		})
		null, want := must(qrlib.NullSpace(t.Context(), a, p.with()...))(t), matrices(4, 1, math.Sqrt(1./3), -math.Sqrt(1./3), -math.Sqrt(1./3), 0)
		near(t, "the projection on (1, −1, −1, 0)", projection(null).Data, times(want, transposed(want)).Data, 1e-14)
	})
}

func TestBasesAtAnyScale(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		third := []float64{1. / 3, 1. / 3, -1. / 3, 1. / 3, 1. / 3, -1. / 3, -1. / 3, -1. / 3, 1. / 3}
		for _, k := range []float32{4 * math.SmallestNonzeroFloat32, 2e6, 3e38} {
			label := fmt.Sprint("at scale ", k)
			wide, singular := matrices(2, 3, k, 0, k, 0, 1, 1), matrices(3, 3, k, 0, k, 0, k, k, k, -k, 0)
			near(t, label+", wide", projection(must(qrlib.NullSpace(t.Context(), wide, p.with()...))(t)).Data, third, sixDigits)
			near(t, label+", singular", projection(must(qrlib.NullSpace(t.Context(), singular, p.with()...))(t)).Data, third, sixDigits)
			columns := must(qrlib.ColumnSpace(t.Context(), singular, p.with()...))(t)
			checkOrthonormal(t, label, columns, []int{2})
			near(t, label+", the range", times(projection(columns), singular).Data, singular.Data, sixDigits)
		}
	})
}

func TestBasesOfBadAndEmptyMatrices(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, c := range []struct {
			find    func(*qrlib.Batch[float32]) (*qrlib.Basis[float32], error)
			vectors func(qrlib.Shape) qrlib.Shape // of an empty batch
		}{
			{
				func(a *qrlib.Batch[float32]) (*qrlib.Basis[float32], error) {
					return qrlib.ColumnSpace(t.Context(), a, p.with()...)
				},
				func(a qrlib.Shape) qrlib.Shape { return shapeOf(a.Batch, a.M, 0) },
			}, {
				func(a *qrlib.Batch[float32]) (*qrlib.Basis[float32], error) {
					return qrlib.NullSpace(t.Context(), a, p.with()...)
				},
				func(a qrlib.Shape) qrlib.Shape { return shapeOf(a.Batch, a.N, min(a.Batch, 1)*a.N) },
			},
		} {
			nan := float32(math.NaN())
			for _, a := range []*qrlib.Batch[float32]{matrices(2, 2, 1, nan, 1, 1, 1, 1, 1, 1), matrices(1, 2, 1, nan, 1, 1)} {
				basis, err := c.find(a)
				if bad, ok := errors.AsType[*qrlib.MatrixError](err); !ok || !slices.Equal(bad.NotFinite, []int{0}) {
					t.Fatalf("the error is %v", err)
				}
				near(t, "the other's length", times(transposed(basis.Vectors), basis.Vectors).Matrix(1), []float64{1}, sixDigits)
				if !slices.Equal(basis.Dimension, []int{0, 1}) || !math.IsNaN(float64(basis.Vectors.Data[0])) {
					t.Errorf("the dimensions are %v, and the vectors %v", basis.Dimension, basis.Vectors)
				}
			}
			for _, shape := range []qrlib.Shape{shapeOf(0, 3, 2), shapeOf(2, 0, 2), shapeOf(2, 3, 0)} {
				if got := must(c.find(gaussian[float32](t, shape, 1)))(t).Vectors.Shape; got != c.vectors(shape) {
					t.Errorf("the vectors for %v are %v, want %v", shape, got, c.vectors(shape))
				}
			}
			refused(t, errorOf(c.find(nil)), qrlib.ErrShape, "nil")
		}
	})
}
