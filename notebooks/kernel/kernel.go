// Package kernel runs a few lines of CUDA from a notebook's cell: on the GPU if
// there is one, and otherwise on the simulator in tools/cudasim.
//
// Each run has a process of its own, a copy of the running program, so a kernel
// that crashes or never ends costs the cell only an error.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/qrlab/qrlab/notebooks/course"
	"github.com/qrlab/qrlab/notebooks/exercise"
	"github.com/qrlab/qrlab/notebooks/lab"
)

// ErrCompile marks source that a machine's compiler refuses. The error holds its words.
var ErrCompile = errors.New("the kernel does not compile")

// Call is one launch of a kernel.
type Call struct {
	Blocks, Threads int
	// Args are int, float32, [Zeros], [Panel], []float32 or []int32. A slice is
	// copied to the device before the launch, and back into place after it.
	Args []any
}

// Zeros is an argument: that many floats, which exist only on the device.
type Zeros int

// Machine is a GPU, or the simulator with one order of threads.
type Machine struct {
	name    string
	ordinal int
	order   string // of the simulator; empty for a GPU
}

// The simulator runs a thread until it must wait, and then takes the next. If
// these two disagree, the kernel depends on an order that no GPU promises.
var (
	Forward = Machine{name: "the simulator, first thread first", order: "forward"}
	Reverse = Machine{name: "the simulator, last thread first", order: "reverse"}
)

func (m Machine) String() string { return m.name }

// Simulated reports whether the machine is the simulator.
func (m Machine) Simulated() bool { return m.order != "" }

// Machines lists the course's GPU, if it has one, and then both orders of the simulator.
func Machines() []Machine {
	if device := course.Device(); device.IsGPU() {
		return []Machine{{name: device.Name(), ordinal: device.Ordinal()}, Forward, Reverse}
	}
	return []Machine{Forward, Reverse}
}

// Run compiles the source, which has one __global__ function, and makes the calls
// in order. If the simulator cannot run here, the error wraps [exercise.ErrCannotCheck].
func (m Machine) Run(ctx context.Context, source string, calls ...Call) error {
	_, err := m.perform(ctx, source, calls, false)
	return err
}

var entryName = regexp.MustCompile(`extern\s+"C"\s+__global__\s+void\s+(?:__launch_bounds__\([^)]*\)\s*)?(\w+)`)

func (m Machine) perform(ctx context.Context, source string, calls []Call, timed bool) ([]time.Duration, error) {
	entries := entryName.FindAllStringSubmatch(source, -1)
	if len(entries) != 1 {
		return nil, fmt.Errorf(`the source must have one function that begins with extern "C" __global__ void, but has %d`, len(entries))
	}
	done, err := m.delegate(ctx, job{Ordinal: m.ordinal, Source: source, Entry: entries[0][1], Calls: calls, Timed: timed})
	if err != nil {
		return nil, err
	}
	for i, call := range calls {
		for k, argument := range call.Args {
			copyBack(argument, done.Calls[i].Args[k])
		}
	}
	return done.Times, nil
}

func copyBack(to, from any) {
	switch to := to.(type) {
	case []float32:
		copy(to, from.([]float32))
	case []int32:
		copy(to, from.([]int32))
	case Panel:
		copy(to.H, from.(Panel).H)
		copy(to.Tau, from.(Panel).Tau)
	}
}

// Launch makes one call, as [Show] does.
func Launch(ctx context.Context, source string, blocks, threads int, args ...any) {
	Show(ctx, source, Call{blocks, threads, args})
}

// Show makes the calls on the first of the [Machines], and prints its name.
// Otherwise it ends the cell with the reason: as a failure, unless all that is
// wrong is that there is nowhere to run.
func Show(ctx context.Context, source string, calls ...Call) {
	machine := Machines()[0]
	err := machine.Run(ctx, source, calls...)
	if errors.Is(err, exercise.ErrCannotCheck) {
		fmt.Println("There is no GPU, and this kernel", err)
		os.Exit(0)
	}
	lab.Check(err)
	fmt.Printf("Ran on %s.\n", machine)
}

// Time gives the median time of each call on the GPU. Without one it says so, and gives nil.
func Time(ctx context.Context, source string, calls ...Call) (times []time.Duration) {
	machine := Machines()[0]
	if machine.Simulated() {
		fmt.Println("Not timed: that needs a GPU, for the simulator has no model of time.")
		return nil
	}
	var err error
	course.Alone(func() { times, err = machine.perform(ctx, source, calls, true) })
	lab.Check(err)
	return times
}
