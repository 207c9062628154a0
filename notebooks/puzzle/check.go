package puzzle

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/qrlab/qrlab/notebooks/exercise"
	"github.com/qrlab/qrlab/notebooks/kernel"
)

// Check judges a kernel as [exercise.Check] does, and reports whether it passed.
func (p Puzzle) Check(ctx context.Context, source string) bool {
	var runs []run
	passed := exercise.Check(p.name, func() (err error) {
		runs, err = p.judge(ctx, source)
		return err
	})
	for _, r := range runs {
		fmt.Printf("  on %s: %s\n", r.machine, r.summary())
	}
	if t, ran := worst(runs); ran {
		p.draw(t).Show()
	}
	return passed
}

// run is what became of the trials on one machine.
type run struct {
	machine kernel.Machine
	trials  []trial
	err     error // why there are no results
}

func (p Puzzle) runOn(ctx context.Context, machine kernel.Machine, source string) run {
	trials := p.trials()
	var calls []kernel.Call
	for _, t := range trials {
		calls = append(calls, t.call)
	}
	if err := machine.Run(ctx, source, calls...); err != nil {
		return run{machine: machine, err: err}
	}
	return run{machine: machine, trials: trials}
}

func (r run) fault() error {
	err := r.err
	for _, t := range r.trials {
		err = exercise.First(err, t.fault())
	}
	return err
}

func (r run) summary() string {
	if r.err != nil {
		return r.err.Error()
	}
	right := 0
	for _, t := range r.trials {
		if t.fault() == nil {
			right++
		}
	}
	return fmt.Sprintf("%d of %d inputs right", right, len(r.trials))
}

// judge runs the kernel on each machine, and returns the runs that there is more to say about.
func (p Puzzle) judge(ctx context.Context, source string) (runs []run, err error) {
	for _, machine := range kernel.Machines() {
		r := p.runOn(ctx, machine, source)
		cannotRun := errors.Is(r.err, exercise.ErrCannotCheck) || errors.Is(r.err, kernel.ErrCompile)
		switch {
		case cannotRun && len(runs) > 0:
			return append(runs, r), p.verdictOfGPU(runs[0], r.err)
		case cannotRun, r.err != nil && machine.Simulated(): // after a GPU's crash, the simulator may find the line
			return nil, r.err
		}
		runs = append(runs, r)
	}
	return runs, verdictOf(runs)
}

// verdictOfGPU decides on a kernel that the simulator, for the given reason, cannot run.
func (p Puzzle) verdictOfGPU(gpu run, reason error) error {
	if err := gpu.fault(); err != nil || !p.racy {
		return err
	}
	if !errors.Is(reason, exercise.ErrCannotCheck) {
		reason = fmt.Errorf("%w: on the simulator, %w", exercise.ErrCannotCheck, reason)
	}
	return fmt.Errorf("the GPU got it right, but a GPU can hide a race, and that %w", reason)
}

// verdictOf takes the first fault, and tells if the simulator's two orders, which are the last runs, disagree.
func verdictOf(runs []run) (err error) {
	for _, r := range runs {
		err = exercise.First(err, r.fault())
	}
	if err != nil && !sameOutputs(runs[len(runs)-2].trials, runs[len(runs)-1].trials) {
		return fmt.Errorf("the result depends on which thread runs first, so a barrier is missing or two threads write one entry: %w", err)
	}
	return err
}

func sameOutputs(first, second []trial) bool {
	for t := range first {
		for k, o := range first[t].outputs {
			for i, x := range o.got {
				y := second[t].outputs[k].got[i]
				bothNaN := math.IsNaN(float64(x)) && math.IsNaN(float64(y))
				if !bothNaN && exercise.Near("", x, y, tolerance*(1+math.Abs(float64(x)))) != nil {
					return false
				}
			}
		}
	}
	return true
}
