// Package inspect lets the checker and the sweeps see which kernels package
// qrlib would run, without making that part of its API.
package inspect

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Request is a plan on a target of qrlib.Describe.
type Request struct {
	Target  string
	Shape   schedule.Shape
	Float64 bool
	QR      bool // the plan forms Q and R as well
	Options any  // a []qrlib.Option
}

// Plan returns the schedule for a request and its kernels. Package qrlib sets it.
var Plan func(Request) (*schedule.Schedule, []cuda.Kernel, error)
