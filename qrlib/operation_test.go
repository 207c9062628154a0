package qrlib_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

// laterSteps names the steps that follow the factorization, once for each run of equals.
func laterSteps(s *qrlib.Schedule) string {
	var names []string
	for _, step := range s.Steps {
		if step.Target != "" {
			names = append(names, string(step.Kind)+" "+step.Target)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

func TestEveryOperationIsSteps(t *testing.T) {
	small, large := shapeOf(1000, 16, 8), shapeOf(4, 700, 600)
	for _, c := range []struct {
		target  string
		op      qrlib.Operation
		shape   qrlib.Shape
		columns int
		want    string
	}{
		{"h100", qrlib.OpFactor, large, 0, ""},
		{"h100", qrlib.OpQR, small, 0, "form-q q"},
		{"h100", qrlib.OpQR, large, 0, "pack q, copy-r r, form-q q"},
		{"a100", qrlib.OpQR, large, 0, "pack q, copy-r r, sweep q"},
		{"cpu", qrlib.OpQR, large, 0, "copy-r r, identity q, reflect q"},
		{"h100", qrlib.OpFormQ, large, 700, "pack q, form-q q"},
		{"cpu", qrlib.OpApplyQT, large, 3, "copy x, reflect x, check x"},
		{"h100", qrlib.OpMultiply, large, 3, "product x, check x"},
		{"h100", qrlib.OpSolveTriangular, shapeOf(4, 700, 60), 3, "copy x, divide x, eliminate x, divide x, check x"},
		{"cpu", qrlib.OpPivot, large, 0, "pivot order"},
		{"h100", qrlib.OpSolve, small, 1, "solve x"},
		{"h100", qrlib.OpSolve, shapeOf(2, 60, 300), 1, "solve-rows x, gather x, reflect x, solve x"},
		{"cpu", qrlib.OpSolve, large, 1, "copy c, reflect c, solve x"},
	} {
		s := must(qrlib.DescribeOperation[float32](c.target, c.op, c.shape, c.columns))(t)
		if got := laterSteps(s); got != c.want || s.Operation != c.op {
			t.Errorf("%s of %v on %s: operation %s with the steps %q, want %q", c.op, c.shape, c.target, s.Operation, got, c.want)
		}
	}
}

func TestQWaitsForEveryLane(t *testing.T) {
	steps := must(qrlib.DescribeOperation[float32]("h100", qrlib.OpQR, shapeOf(8, 1024, 1024), 0))(t).Steps
	first := slices.IndexFunc(steps, func(s qrlib.Step) bool { return s.Target != "" })
	last := map[int]int{}
	for i, step := range steps[:first] {
		last[step.Lane] = i
	}
	for lane, i := range last {
		if lane != 0 && !slices.Contains(steps[first].After, i) || len(last) < 2 {
			t.Errorf("the first step of Q waits for %v, and lane %d ends at step %d", steps[first].After, lane, i)
		}
	}
}

func TestEveryOperationCanBeProfiled(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		host := gaussian[float32](t, shapeOf(2, 90, 70), 1)
		f := must(qrlib.Factor(t.Context(), host, p.with()...))(t)
		a, h, tau, b := upload(t, p, host), upload(t, p, f.H), upload(t, p, f.Tau), upload(t, p, gaussian[float32](t, shapeOf(2, 90, 3), 2))
		x := upload(t, p, gaussian[float32](t, shapeOf(2, 70, 3), 3))
		inputs := map[qrlib.Operation][]*qrlib.Buffer[float32]{
			qrlib.OpFactor: {a}, qrlib.OpQR: {a}, qrlib.OpPivot: {a}, qrlib.OpSolve: {a, b}, qrlib.OpFormQ: {h, tau},
			qrlib.OpApplyQ: {h, tau, b}, qrlib.OpApplyQT: {h, tau, b}, qrlib.OpSolveFactored: {h, tau, b},
			qrlib.OpMultiply: {a, x}, qrlib.OpSolveTriangular: {h, x},
		}
		for _, op := range qrlib.Operations() {
			profile := must(qrlib.ProfileOperation(t.Context(), op, inputs[op]))(t)
			if timed := profile.Total() > 0; !timed || profile.Schedule.Operation != op || len(profile.Steps) != len(profile.Schedule.Steps) {
				t.Errorf("%s gives %v", op, profile)
			}
			for _, step := range profile.Steps {
				if !(step.Bytes > 0 && step.Flops >= 0) {
					t.Errorf("%s: step %s counts %g flops and %g bytes", op, step.Kind, step.Flops, step.Bytes)
				}
			}
		}
		if _, err := qrlib.ProfileOperation(t.Context(), qrlib.OpSolve, inputs[qrlib.OpFactor]); !errors.Is(err, qrlib.ErrShape) || !strings.Contains(err.Error(), "[a b]") {
			t.Errorf("a missing B gives %v", err)
		}
		if _, err := qrlib.ProfileOperation(t.Context(), "svd", inputs[qrlib.OpFactor]); !errors.Is(err, qrlib.ErrOption) {
			t.Errorf("an unknown operation gives %v", err)
		}
	})
}
