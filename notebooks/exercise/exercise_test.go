package exercise_test

import (
	"fmt"
	"math"

	"github.com/qrlab/qrlab/notebooks/exercise"
)

func ExampleCheck() {
	var empty []int
	exercise.Check("right", func() error { return exercise.Near("the norm", math.Hypot(3, 4), 5, 1e-12) })
	exercise.Check("wrong", func() error { return exercise.Near("the norm", math.NaN(), 5, 1e-12) })
	exercise.Check("broken", func() error { return exercise.Near("the count", empty[0], 5, 0) })
	exercise.Check("kernel", func() error { return fmt.Errorf("%w: no g++", exercise.ErrCannotCheck) })
	// Output:
	// ✓ right: passed
	// ✗ wrong: the norm is NaN, but should be 5
	// ✗ broken: it panicked: runtime error: index out of range [0] with length 0
	// ∅ kernel: cannot be checked here: no g++
}

func ExampleAllNear() {
	fmt.Println(exercise.AllNear("x", []float32{1, 0, 0}, []float32{1, 2, 3}, 0.5))
	fmt.Println(exercise.AllNear("x", nil, []float32{1, 2, 3}, 0.5))
	fmt.Println(exercise.AllNear("x", []float32{1.25}, []float32{1}, 0.5))
	// Output:
	// x[1] is 0, but should be 2 (wrong entries: 2 of 3)
	// x has 0 entries, but should have 3
	// <nil>
}

func ExampleFirst() {
	fmt.Println(exercise.First(exercise.AtMost("the count", 3, 3), exercise.AtMost("the residual", math.NaN(), 1e-6), exercise.AtMost("the size", 2, 1)))
	// Output: the residual is NaN, but should be at most 1e-06
}

func ExampleVerdicts() {
	fmt.Println(exercise.Verdicts("a table\n✗ warp sum: out[0]: wrong\nmore\n✓ norm: passed\n"))
	// Output: [✗ warp sum: out[0]: wrong ✓ norm: passed]
}
