//go:build linux

// Command clib is libqrlab, the C library that qrlab.h describes. `make lib` builds it.
//
// This file turns C's types into Go's, and package bridge does the work.
package main

/*
#include <stdlib.h>
#include "qrlab.h"

typedef struct { uintptr_t address; int64_t matrix_stride, row_stride; } located;

void set_last_error(const char* message);
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/qrlab/qrlab/clib/internal/bridge"
	"github.com/qrlab/qrlab/qrlib"
)

func main() {}

//export goPlanQR
func goPlanQR(problem *C.qrlab_problem, handle *C.qrlab_plan) C.qrlab_status {
	return open(problem, handle, bridge.PlanQR)
}

//export goPlanLeastSquares
func goPlanLeastSquares(problem *C.qrlab_problem, rhs C.int64_t, handle *C.qrlab_plan) C.qrlab_status {
	return open(problem, handle, func(p bridge.Problem) (bridge.Plan, error) { return bridge.PlanLeastSquares(p, int(rhs)) })
}

//export goDestroy
func goDestroy(handle C.qrlab_plan) C.qrlab_status {
	return guard(func() error { return bridge.Handle(handle).Destroy() })
}

//export goFactor
func goFactor(handle C.qrlab_plan, a, h, tau C.located, stream C.uintptr_t) C.qrlab_status {
	return with(handle, func(p bridge.Plan) error { return p.Factor(view(a), view(h), view(tau), uintptr(stream)) })
}

//export goQR
func goQR(handle C.qrlab_plan, a, q, r C.located, stream C.uintptr_t) C.qrlab_status {
	return with(handle, func(p bridge.Plan) error { return p.QR(view(a), view(q), view(r), uintptr(stream)) })
}

//export goLeastSquares
func goLeastSquares(handle C.qrlab_plan, a, b, x C.located, stream C.uintptr_t) C.qrlab_status {
	return with(handle, func(p bridge.Plan) error { return p.LeastSquares(view(a), view(b), view(x), uintptr(stream)) })
}

//export goPivot
func goPivot(handle C.qrlab_plan, a C.located, order, rank *C.int64_t) C.qrlab_status {
	return with(handle, func(p bridge.Plan) error {
		orders, ranks, err := p.Pivot(view(a))
		storeRows(order, orders)
		store(rank, ranks)
		return err
	})
}

//export goReport
func goReport(handle C.qrlab_plan, outcome *C.int32_t, rank *C.int64_t, condition, residual *C.double) C.qrlab_status {
	return with(handle, func(p bridge.Plan) error {
		outcomes, report, err := p.Report()
		if err != nil {
			return err
		}
		store(outcome, outcomes)
		if report != nil {
			store(rank, report.Rank)
			store(condition, report.Condition)
			storeRows(residual, report.Residual)
		} else if rank != nil || condition != nil || residual != nil {
			return fmt.Errorf("%w: only a least-squares plan reports rank, condition and residual", bridge.ErrArgument)
		}
		return nil
	})
}

//export goReleaseMemory
func goReleaseMemory() C.qrlab_status {
	return guard(func() error {
		qrlib.ReleaseMemory()
		return nil
	})
}

func open(problem *C.qrlab_problem, handle *C.qrlab_plan, plan func(bridge.Problem) (bridge.Plan, error)) C.qrlab_status {
	return guard(func() error {
		if problem == nil || handle == nil {
			return fmt.Errorf("%w: the problem or the place for the plan is NULL", bridge.ErrArgument)
		}
		*handle = 0
		const known = C.QRLAB_FLOAT64 | C.QRLAB_DEVICE_MEMORY | C.QRLAB_POSITIVE_DIAGONAL | C.QRLAB_FULL_Q | C.QRLAB_RELATIVE_RANK
		if unknown := problem.flags &^ known; unknown != 0 {
			return fmt.Errorf("%w: unknown flags %#x", bridge.ErrArgument, unknown)
		}
		p, err := plan(problemOf(problem))
		if err == nil {
			*handle = C.qrlab_plan(bridge.Keep(p))
		}
		return err
	})
}

func problemOf(c *C.qrlab_problem) bridge.Problem {
	p := bridge.Problem{
		Shape:        qrlib.Shape{Batch: int(c.batch), M: int(c.m), N: int(c.n)},
		Device:       C.GoString(c.device),
		Float64:      c.flags&C.QRLAB_FLOAT64 != 0,
		DeviceMemory: c.flags&C.QRLAB_DEVICE_MEMORY != 0,
		FullQ:        c.flags&C.QRLAB_FULL_Q != 0,
		Options: []qrlib.Option{
			qrlib.WithThreads(int(c.threads)), qrlib.WithRankTolerance(float64(c.rank_tolerance)),
			qrlib.WithPrecision(qrlib.Precision(C.GoString(c.precision))), qrlib.WithVariant(qrlib.Variant(C.GoString(c.variant))),
		},
	}
	if c.flags&C.QRLAB_POSITIVE_DIAGONAL != 0 {
		p.Options = append(p.Options, qrlib.WithPositiveDiagonal())
	}
	if c.flags&C.QRLAB_RELATIVE_RANK != 0 {
		p.Options = append(p.Options, qrlib.WithRelativeRank())
	}
	return p
}

func view(v C.located) qrlib.View {
	return qrlib.View{Pointer: uintptr(v.address), MatrixStride: int(v.matrix_stride), RowStride: int(v.row_stride)}
}

type number interface {
	~int | ~int32 | ~int64 | ~float64
}

// store writes values to a C array, unless it is NULL.
func store[To, From number](to *To, values []From) { storeRows(to, [][]From{values}) }

// storeRows is store for rows of one length, one after another.
func storeRows[To, From number](to *To, rows [][]From) {
	if to == nil || len(rows) == 0 {
		return
	}
	array := unsafe.Slice(to, len(rows)*len(rows[0]))
	for i, row := range rows {
		for j, value := range row {
			array[i*len(row)+j] = To(value)
		}
	}
}

func with(handle C.qrlab_plan, work func(bridge.Plan) error) C.qrlab_status {
	return guard(func() error {
		plan, err := bridge.Handle(handle).Plan()
		if err != nil {
			return err
		}
		return work(plan)
	})
}

// guard turns an error or a panic into a status and the thread's message.
func guard(work func() error) (status C.qrlab_status) {
	defer func() {
		if fault := recover(); fault != nil {
			status = fail(fmt.Errorf("internal error: %v", fault))
		}
	}()
	if err := work(); err != nil {
		return fail(err)
	}
	return C.QRLAB_OK
}

func fail(err error) C.qrlab_status {
	message := C.CString(err.Error())
	defer C.free(unsafe.Pointer(message))
	C.set_last_error(message)
	switch {
	case errors.As(err, new(*qrlib.MatrixError)):
		return C.QRLAB_BAD_MATRICES
	case errors.Is(err, bridge.ErrArgument), errors.Is(err, qrlib.ErrShape), errors.Is(err, qrlib.ErrOption), errors.Is(err, qrlib.ErrClosed):
		return C.QRLAB_BAD_ARGUMENT
	case errors.Is(err, qrlib.ErrUnsupported):
		return C.QRLAB_UNSUPPORTED
	case errors.Is(err, qrlib.ErrNoGPU):
		return C.QRLAB_NO_GPU
	case errors.Is(err, qrlib.ErrOutOfMemory):
		return C.QRLAB_OUT_OF_MEMORY
	}
	return C.QRLAB_FAILED
}
