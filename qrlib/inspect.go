package qrlib

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/inspect"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func init() { inspect.Plan = inspectPlan }

func inspectPlan(r inspect.Request) (*schedule.Schedule, []cuda.Kernel, error) {
	configure := configureTarget[float32]
	if r.Float64 {
		configure = configureTarget[float64]
	}
	c, limits, err := configure(r.Target, r.Options.([]Option))
	if err != nil {
		return nil, nil, err
	}
	jobs := []job.Job{{Op: job.Factor}}
	s, err := c.planFor(limits, jobs[0], Shape(r.Shape))
	if err != nil || !limits.GPU {
		return s, nil, err
	}
	if r.QR {
		jobs = append(jobs, job.Job{Op: job.QR, Columns: r.Shape.K(), Positive: c.positive})
	}
	var kernels []cuda.Kernel
	for _, j := range jobs {
		needs, err := gpu.InspectJob(j, s, c.gpuConfig())
		if err != nil {
			return nil, nil, err
		}
		kernels = append(kernels, needs.Kernels...)
	}
	return s, kernels, nil
}
