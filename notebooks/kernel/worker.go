package kernel

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/notebooks/lab"
)

const (
	// sharedBytes of dynamic shared memory go with a [Panel], as they do in the library.
	sharedBytes = 32 << 10
	// patience is how long a kernel may run, once it is compiled.
	patience = 20 * time.Second
	repeats  = 9
)

// serve does the job on standard input and ends the process, which frees the device's memory.
func serve(answerPath string) {
	var j job
	lab.Check(gob.NewDecoder(os.Stdin).Decode(&j))
	if err := j.do(context.Background()); err != nil {
		j.Failure, j.Refused = err.Error(), errors.Is(err, cuda.ErrCompile)
	}
	answer, err := os.Create(answerPath)
	lab.Check(err)
	lab.Check(errors.Join(gob.NewEncoder(answer).Encode(j), answer.Close()))
	os.Exit(0)
}

func (j *job) do(ctx context.Context) error {
	device, err := cuda.Open(j.Ordinal)
	if err != nil {
		return err
	}
	for _, call := range j.Calls {
		if err := j.call(ctx, device, call); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) call(ctx context.Context, device *cuda.Device, call Call) error {
	if call.Blocks < 1 || call.Threads < 1 || call.Threads > 1024 {
		return fmt.Errorf("%d blocks of %d threads: a launch has at least one block, of 1 to 1024 threads", call.Blocks, call.Threads)
	}
	memory := arrays{device: device}
	launch := cuda.Launch{
		Kernel: cuda.Kernel{File: "kernel.cu", Entry: j.Entry, Source: j.Source},
		Grid:   cuda.Dim{X: call.Blocks}, Block: cuda.Dim{X: call.Threads},
	}
	for _, argument := range call.Args {
		if _, is := argument.(Panel); is {
			launch.Shared = sharedBytes
			launch.Kernel.Assertions = []cuda.Assertion{panelLayout}
		}
		launch.Args = append(launch.Args, memory.place(argument))
	}
	if memory.err != nil {
		return memory.err
	}
	program, err := cuda.NewExecutable(ctx, device, 0, func(r *cuda.Recorder, _ int) { r.Launch(launch) })
	if err != nil {
		return err
	}
	watchdog := time.AfterFunc(patience, func() { lab.Check(fmt.Errorf("the kernel was stopped after %s: does a loop never end?", patience)) })
	defer watchdog.Stop()
	if err := program.Run(ctx, 0); err != nil {
		return err
	}
	if j.Timed {
		median, err := measure(device, program)
		if err != nil {
			return err
		}
		j.Times = append(j.Times, median)
	}
	return memory.fetch()
}

func measure(device *cuda.Device, program *cuda.Executable[int]) (time.Duration, error) {
	watch, err := device.NewStopwatch()
	if err != nil {
		return 0, err
	}
	defer watch.Close()
	times := make([]time.Duration, repeats)
	for i := range times {
		if times[i], err = watch.Time(func() error { return program.Enqueue(0, watch.Stream()) }); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[repeats/2], nil
}

// arrays are the arguments of a call that lie in the device's memory.
type arrays struct {
	device *cuda.Device
	placed []array
	err    error
}

type array struct {
	address cuda.Ptr
	host    []byte // nil for Zeros
}

// place returns what the kernel gets for an argument.
func (a *arrays) place(argument any) any {
	switch value := argument.(type) {
	case int:
		return int32(value)
	case float32:
		return value
	case []float32:
		return a.upload(cuda.Bytes(value))
	case []int32:
		return a.upload(cuda.Bytes(value))
	case Panel:
		return value.argument(a.upload(cuda.Bytes(value.H)), a.upload(cuda.Bytes(value.Tau)))
	case Zeros:
		address := a.allocate(4*int(value), nil)
		a.err = errors.Join(a.err, a.device.Fill(address, 0, 4*int(value), 0))
		return address
	}
	a.err = errors.Join(a.err, fmt.Errorf("a %T cannot go to a kernel; use int, float32, []float32 or []int32", argument))
	return nil
}

func (a *arrays) allocate(bytes int, host []byte) cuda.Ptr {
	address, err := a.device.Alloc(bytes)
	a.placed, a.err = append(a.placed, array{address, host}), errors.Join(a.err, err)
	return address
}

func (a *arrays) upload(host []byte) cuda.Ptr {
	address := a.allocate(len(host), host)
	a.err = errors.Join(a.err, a.device.Upload(address, host))
	return address
}

// fetch copies the arrays back, and frees them.
func (a *arrays) fetch() (err error) {
	for _, placed := range a.placed {
		err = errors.Join(err, a.device.Download(placed.host, placed.address), a.device.Free(placed.address))
	}
	return err
}
