// Package bridge gives the C library one kind of plan for either element type and
// either kind of memory. It needs no cgo.
package bridge

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/qrlab/qrlab/qrlib"
)

// ErrArgument marks a mistake of the caller's that package qrlib does not see.
var ErrArgument = errors.New("bad argument")

var (
	errNotForFactors = fmt.Errorf("%w: this plan is for least squares; make one with qrlab_plan_qr", ErrArgument)
	errNotForSystems = fmt.Errorf("%w: this plan is for factors; make one with qrlab_plan_least_squares", ErrArgument)
)

// Problem is qrlab_problem.
type Problem struct {
	qrlib.Shape
	Device                       string
	Float64, DeviceMemory, FullQ bool
	Options                      []qrlib.Option
}

// Plan has a method for each function of qrlab.h that takes a plan.
type Plan interface {
	Factor(a, h, tau qrlib.View, stream uintptr) error
	QR(a, q, r qrlib.View, stream uintptr) error
	LeastSquares(a, b, x qrlib.View, stream uintptr) error
	Pivot(a qrlib.View) (order [][]int, rank []int, err error)
	// Report describes the latest call. Only least squares has a qrlib.Report.
	Report() ([]qrlib.Status, *qrlib.Report, error)
	Close() error
}

// noSystems stands for the number of right-hand sides in a plan for factors.
const noSystems = -1

// PlanQR plans for Factor, QR and Pivot.
func PlanQR(p Problem) (Plan, error) { return p.plan(noSystems) }

// PlanLeastSquares plans for LeastSquares.
func PlanLeastSquares(p Problem, rhs int) (Plan, error) {
	if rhs < 0 {
		return nil, fmt.Errorf("%w: %d right-hand sides", ErrArgument, rhs)
	}
	return p.plan(rhs)
}

func (p Problem) plan(rhs int) (Plan, error) {
	if p.Float64 {
		return planAs[float64](p, rhs)
	}
	return planAs[float32](p, rhs)
}

func planAs[T qrlib.Float](p Problem, rhs int) (Plan, error) {
	device, err := qrlib.OpenDevice(p.Device)
	switch {
	case err != nil:
		return nil, err
	case !p.DeviceMemory:
		return newHostPlan[T](device, p, rhs)
	case !device.IsGPU():
		return nil, fmt.Errorf("%w: device memory needs a GPU, and the device is the CPU (%s)", qrlib.ErrNoGPU, device.Reason())
	}
	return newDevicePlan[T](device, p, rhs)
}

// outcomes spreads a *qrlib.MatrixError over the batch. It returns any other error.
func outcomes(batch int, err error) ([]qrlib.Status, error) {
	bad, some := errors.AsType[*qrlib.MatrixError](err)
	if err != nil && !some {
		return nil, err
	}
	all := make([]qrlib.Status, batch)
	if some {
		for _, i := range bad.NotFinite {
			all[i] = qrlib.NotFinite
		}
		for _, i := range bad.Overflow {
			all[i] = qrlib.Overflow
		}
	}
	return all, nil
}

// Handle is qrlab_plan. None is given out twice, so a stale one is always refused.
type Handle uint64

var (
	plans      sync.Map // Handle → Plan
	lastHandle atomic.Uint64
)

// Keep gives a plan its handle.
func Keep(p Plan) Handle {
	h := Handle(lastHandle.Add(1))
	plans.Store(h, p)
	return h
}

// Plan finds what Keep was given.
func (h Handle) Plan() (Plan, error) {
	p, found := plans.Load(h)
	if !found {
		return nil, fmt.Errorf("%w: plan %d was destroyed, or never made", ErrArgument, h)
	}
	return p.(Plan), nil
}

// Destroy closes the plan and forgets it. The zero Handle is ignored.
func (h Handle) Destroy() error {
	if h == 0 {
		return nil
	}
	p, err := h.Plan()
	if err != nil {
		return err
	}
	plans.Delete(h)
	return p.Close()
}
