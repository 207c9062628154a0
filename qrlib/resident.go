package qrlib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// resident is what every kind of plan is made of: an engine, and the jobs that it
// runs on operands that stay on its device. Its methods need its lock.
type resident[T Float] struct {
	config config
	shape  Shape

	mutex  sync.Mutex
	engine backend.Engine // nil once closed
	latest *program       // nil before the first run
}

// program is one job of a resident.
type program struct {
	schedule  *schedule.Schedule
	arguments []operand.Operand
	reports   operand.Arrays // of the latest run that was read
}

var (
	errNilPlan    = errors.New("the plan is nil")
	errClosedPlan = fmt.Errorf("the plan is %w", ErrClosed)
	errNoRun      = errors.New("the plan has not run yet")
)

// configure takes the options of a plan for matrices A of a shape.
func (r *resident[T]) configure(device *Device, shape Shape, options []Option) error {
	c, err := configure[T](options)
	if device == nil {
		err = errNilDevice
	}
	if err = cmp.Or(err, shape.check(), checkHostSize[float32](shape.with(1, 1))); err != nil {
		return err
	}
	if c.Device != nil && c.Device.GPU() != device.cuda() {
		return fmt.Errorf("%w: the plan is for %v, but WithDevice says %v", ErrOption, device, (*Device)(c.Device))
	}
	c.Device = device.inner()
	r.config, r.shape = c, shape
	return nil
}

func (r *resident[T]) device() *Device { return (*Device)(r.config.Device) }

// plan makes the schedule of a job.
func (r *resident[T]) plan(job schedule.Job) (*schedule.Schedule, error) {
	return r.config.Plan(r.config.Limits(), job, schedule.Shape(r.shape))
}

// add plans a job, and compiles and allocates what it needs.
func (r *resident[T]) add(ctx context.Context, job schedule.Job) (*program, error) {
	s, err := r.plan(job)
	if err != nil {
		return nil, err
	}
	p := &program{schedule: s, arguments: s.Arguments()}
	for _, o := range s.Operands() {
		if err := r.shapeOf(o).check(); err != nil {
			return nil, err
		}
		if o.Role == operand.Report {
			if err := checkHostSize[float64](r.shapeOf(o)); err != nil {
				return nil, err
			}
			p.reports[o.Name] = operand.NewArray(r.shape.Batch * o.MatrixBytes())
		}
	}
	if r.engine != nil {
		return p, r.engine.Prepare(ctx, s)
	}
	engine, err := r.config.NewEngine(ctx, s)
	if err == nil {
		r.engine = engine
	}
	return p, err
}

func (r *resident[T]) shapeOf(o operand.Operand) Shape { return r.shape.with(o.Rows, o.Columns) }

// locked calls work while no other call uses the plan, unless it is closed.
func (r *resident[T]) locked(work func() error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.engine == nil {
		return errClosedPlan
	}
	return work()
}

// run waits for the result, and for the program's reports.
func (r *resident[T]) run(ctx context.Context, p *program, buffers ...*Buffer[T]) error {
	return r.withBuffers(ctx, p, buffers, func(m *operand.Memory) error { return r.engine.Run(ctx, p.schedule, m) })
}

// withBuffers checks a program's arguments, and keeps them from being freed during a run.
func (r *resident[T]) withBuffers(ctx context.Context, p *program, buffers []*Buffer[T], run func(*operand.Memory) error) error {
	if err := checkContext(ctx); err != nil {
		return err
	}
	m := operand.Memory{Host: p.reports}
	for i, o := range p.arguments {
		b := buffers[i]
		if err := b.acquire(); err != nil {
			return fmt.Errorf("%v: %w", o.Name, err)
		}
		defer b.release()
		if b.shape != r.shapeOf(o) {
			return fmt.Errorf("%w: %v is %v, but the plan takes %v", ErrShape, o.Name, b.shape, r.shapeOf(o))
		} else if b.device.cuda() != r.device().cuda() {
			return fmt.Errorf("%w: %v is on %v, but the plan is for %v", ErrShape, o.Name, b.device, r.device())
		}
		b.bind(o.Name, &m)
	}
	if err := r.checkDistinct(p, func(i, j int) bool { return buffers[i] == buffers[j] }); err != nil {
		return err
	}
	err := run(&m)
	if err == nil {
		r.latest = p
	}
	return err
}

// checkDistinct refuses an output in the place of an earlier argument that it may not overwrite.
func (r *resident[T]) checkDistinct(p *program, same func(i, j int) bool) error {
	for i, this := range p.arguments {
		for j, earlier := range p.arguments[:i] {
			if same(i, j) && !this.MayShare(earlier.Name) && r.shapeOf(this).elements() > 0 && r.shapeOf(earlier).elements() > 0 {
				return fmt.Errorf("%w: %v and %v are the same memory", ErrShape, earlier.Name, this.Name)
			}
		}
	}
	return nil
}

// enqueue leaves the checks of strides and alignment to the engine, which makes
// them once for each set of views.
func (r *resident[T]) enqueue(p *program, stream uintptr, views ...View) error {
	var m operand.Memory
	for i, o := range p.arguments {
		if views[i].Pointer == 0 && r.shapeOf(o).elements() > 0 {
			return fmt.Errorf("%w: %v is a null pointer, or a closed buffer", ErrShape, o.Name)
		}
		m.Device[o.Name] = operand.View(views[i])
	}
	if err := r.checkDistinct(p, func(i, j int) bool { return views[i].Pointer == views[j].Pointer }); err != nil {
		return err
	}
	err := r.engine.Enqueue(p.schedule, &m, stream)
	if err == nil {
		r.latest = p
	}
	return err
}

// read waits for the latest run, and brings its program's reports up to date.
func (r *resident[T]) read() error {
	if r.latest == nil {
		return errNoRun
	}
	return r.engine.Read(&operand.Memory{Host: r.latest.reports})
}

// status waits for the latest run, and returns the outcome of each matrix.
func (r *resident[T]) status() ([]Status, error) {
	if err := r.read(); err != nil {
		return nil, err
	}
	status := make([]Status, r.shape.Batch)
	for i, flags := range r.latest.status() {
		status[i] = statusOf(flags)
	}
	return status, nil
}

// profile runs a program from its inputs into temporary buffers, and times each step.
func (r *resident[T]) profile(ctx context.Context, p *program, inputs ...*Buffer[T]) (*Profile, error) {
	buffers := inputs
	for _, o := range p.arguments[len(inputs):] {
		output, err := NewBuffer[T](r.device(), r.shapeOf(o))
		if err != nil {
			return nil, err
		}
		defer output.Close()
		buffers = append(buffers, output)
	}
	profile := &Profile{Schedule: viewSchedule(p.schedule)}
	err := r.withBuffers(ctx, p, buffers, func(m *operand.Memory) error {
		times, err := r.engine.Profile(ctx, p.schedule, m)
		for i, elapsed := range times {
			profile.Steps = append(profile.Steps, StepTime{profile.Schedule.Steps[i], elapsed})
		}
		if engine, onGPU := r.engine.(*gpu.Engine); onGPU && err == nil {
			var all int
			routes := &profile.Panels
			all, routes.TwoPasses, routes.Reflectors, err = engine.CountRoutes(ctx, p.schedule, m)
			routes.OnePass = all - routes.TwoPasses - routes.Reflectors
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return profile, nil
}

// close takes the lock itself. A second close does nothing.
func (r *resident[T]) close() (err error) {
	_ = r.locked(func() error {
		err, r.engine, r.latest = r.engine.Close(), nil, nil
		return nil
	})
	return err
}

func (p *program) status() []schedule.Status {
	return operand.Entries[schedule.Status](p.reports[operand.Status])
}
