package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

// ErrUnsupported marks a variant, shape and device that cannot go together.
var ErrUnsupported = errors.New("unsupported")

// ErrOption marks an option that is wrong whatever the shape and device.
var ErrOption = errors.New("bad option")

// planner is a schedule under construction.
type planner struct{ Schedule }

// Plan makes the schedule of a factorization. An empty shape has no steps.
func Plan(shape Shape, options Options, limits Limits) (*Schedule, error) {
	return PlanJob(Job{}, shape, options, limits)
}

// PlanJob makes the schedule of a job, for a shape of A on a device.
func PlanJob(job Job, shape Shape, options Options, limits Limits) (*Schedule, error) {
	options.Variant = cmp.Or(options.Variant, AutoVariant)
	options.Precision = cmp.Or(options.Precision, Auto)
	if shape.Batch < 0 || shape.M < 0 || shape.N < 0 {
		return nil, fmt.Errorf("shape %d×%d×%d has a negative dimension", shape.Batch, shape.M, shape.N)
	}
	if err := options.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOption, err)
	}
	s, err := attempt(job, shape, options, limits)
	if err == nil {
		return s, nil
	}
	asked := options.Variant
	var others []Variant
	for _, e := range Registry() {
		options.Variant = e.Name
		if _, err := attempt(job, shape, options, limits); err == nil {
			others = append(others, e.Name)
		}
	}
	err = fmt.Errorf("%w: variant %s on %s, %d×%d: %w", ErrUnsupported, asked, limits.Name, shape.M, shape.N, err)
	if len(others) > 0 {
		err = fmt.Errorf("%w; these would work: %s", err, list(others))
	}
	return nil, err
}

// ForBatch is the schedule of the same job for another number of matrices.
func (s *Schedule) ForBatch(matrices int) (*Schedule, error) {
	if matrices == s.Shape.Batch {
		return s, nil
	}
	return PlanJob(s.Job, Shape{matrices, s.ShapeOfA().M, s.ShapeOfA().N}, s.Options, s.Limits)
}

// attempt plans with validated options.
func attempt(job Job, shape Shape, options Options, limits Limits) (*Schedule, error) {
	entry, _ := Lookup(options.Variant)
	if !limits.GPU && !entry.CPU {
		return nil, errors.New("it is a way to place data on a GPU, and has no CPU form")
	}
	if limits.GPU && max(shape.Batch, shape.M, shape.N) > math.MaxInt32 {
		return nil, errors.New("on a GPU each dimension must be under 2³¹")
	}
	if limits.GPU && job.Columns > math.MaxInt32/4 {
		return nil, fmt.Errorf("on a GPU an operand must have under 2²⁹ columns, not %d; use the CPU", job.Columns)
	}
	p := planner{Schedule{Job: job, Shape: shape, Options: options, Limits: limits}}
	if err := p.checkPrecision(); err != nil {
		return nil, err
	}
	if err := operations[job.Op].plan(&p); err != nil {
		return nil, err
	}
	return &p.Schedule, nil
}

// factor appends the steps of the variant that was asked for.
func (p *planner) factor() error {
	p.Chosen = p.Options.Variant
	if p.Shape.Batch == 0 || p.Shape.K() == 0 {
		if p.Chosen == AutoVariant {
			p.Chosen = Unblocked
		}
		return nil
	}
	entry, _ := Lookup(p.Chosen)
	return entry.plan(p)
}

func (o Options) validate() error {
	if _, ok := Lookup(o.Variant); !ok {
		var names []Variant
		for _, e := range Registry() {
			names = append(names, e.Name)
		}
		return fmt.Errorf("unknown variant %q; choose from %s", o.Variant, list(names))
	}
	if err := o.Precision.Validate(); err != nil {
		return err
	}
	switch {
	case o.Element == element.Float64 && o.Precision != Auto:
		return fmt.Errorf("precision %s is for float32 data; float64 takes only auto", o.Precision)
	case o.Builder != "" && !slices.Contains(TBuilders, o.Builder):
		return fmt.Errorf("unknown T builder %q; choose from %s", o.Builder, list(TBuilders))
	case o.Width < 0 || o.Width > MaxWidth:
		return fmt.Errorf("width %d is outside 1 to %d", o.Width, MaxWidth)
	case o.InnerWidth < 0 || o.InnerWidth > cmp.Or(o.Width, MaxWidth):
		return fmt.Errorf("inner width %d is outside 1 to %d", o.InnerWidth, cmp.Or(o.Width, MaxWidth))
	case !(o.Deflation >= 0 && o.Deflation < 1):
		return fmt.Errorf("deflation tolerance %g is outside [0, 1)", o.Deflation)
	}
	return nil
}

// add appends a step, over the whole batch unless it names its matrices, and
// returns its index.
func (p *planner) add(s Step) int {
	if s.Matrices.Empty() {
		s.Matrices = Range{0, p.Shape.Batch}
	}
	p.Steps = append(p.Steps, s)
	return len(p.Steps) - 1
}

// then appends a step of lane 0 that waits for all the earlier ones. An empty batch gets none.
func (p *planner) then(s Step) {
	if p.Shape.Batch == 0 {
		return
	}
	seen := map[int]bool{0: true}
	for i, earlier := range slices.Backward(p.Steps) {
		if !earlier.Factors() { // it has waited for them already
			break
		}
		if !seen[earlier.Lane] {
			seen[earlier.Lane], s.After = true, append(s.After, i)
		}
	}
	slices.Sort(s.After)
	p.add(s)
}

func list[S ~string](names []S) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }
