package cuda

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Program lists a piece of GPU work. It may be called several times, with
// placeholders for its scratch memory at first, so it must do nothing else.
type Program func(r *Recorder)

// Recorder takes down a program's work. After a failure it ignores the rest.
type Recorder struct {
	steps     []step         // steps[0] is the work before the first call of Step
	gate      int            // the step that all later ones follow
	latest    map[int]int    // each lane's last step
	workspace workspace      // a copy, with placeholders for what is not yet allocated
	wanted    map[string]int // scratch sizes by name
	err       error
}

// step is a run of operations in one lane.
type step struct {
	lane  int
	after []int // indices into Recorder.steps
	ops   []op
}

// op is one operation in a stream. Its methods run within Do.
type op interface {
	// bind does what must not happen during a capture.
	bind(d *Device) error
	issue(d *Device, stream Stream) error
	// at gives the operation on these addresses, in place of its placeholders.
	// What it returns is valid until its next call.
	at(addresses *Addresses) op
}

func record(program Program, w workspace) (*Recorder, error) {
	r := &Recorder{steps: make([]step, 1), latest: map[int]int{}, workspace: workspace{}, wanted: map[string]int{}}
	maps.Copy(r.workspace, w)
	program(r)
	return r, r.err
}

// Fail ends the recording with an error, unless err is nil.
func (r *Recorder) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Step starts a new step and returns its index, counted from 0. The steps of a
// lane run in order, and a step also waits for those listed in after. Even
// lanes take priority over odd ones. Work recorded before the first step
// precedes all lanes.
func (r *Recorder) Step(lane int, after ...int) int {
	index := len(r.steps) - 1
	s := step{lane: lane}
	for _, earlier := range after {
		if earlier < 0 || earlier >= index {
			r.Fail(fmt.Errorf("step %d waits for step %d, which does not precede it", index, earlier))
		}
		s.after = append(s.after, earlier+1)
	}
	if lane < 0 {
		r.Fail(fmt.Errorf("step %d is in lane %d", index, lane))
	}
	if r.latest[lane] <= r.gate {
		s.after = append(s.after, r.gate)
	}
	r.steps, r.latest[lane] = append(r.steps, s), index+1
	return index
}

// Join starts a step of lane 0 that follows all earlier steps and precedes all
// later ones, unless the current step is such a one already.
func (r *Recorder) Join() {
	if r.gate == len(r.steps)-1 {
		return
	}
	r.steps = append(r.steps, step{after: slices.Sorted(maps.Values(r.latest))})
	r.gate = len(r.steps) - 1
	clear(r.latest)
}

func (r *Recorder) current() *step { return &r.steps[len(r.steps)-1] }

func (r *Recorder) add(o op) { r.current().ops = append(r.current().ops, o) }

// Launch launches a kernel.
func (r *Recorder) Launch(l Launch) {
	o, err := newLaunchOp(l)
	if err != nil {
		r.Fail(fmt.Errorf("kernel %s: %w", l.Kernel, err))
		return
	}
	r.add(o)
}

// blasScratch starts the names of cuBLAS's workspaces.
const blasScratch = "cuBLAS lane "

// Gemm multiplies matrices with cuBLAS.
func (r *Recorder) Gemm(g Gemm) {
	r.Fail(g.validate())
	if min(g.Batch, g.M, g.N) > 0 {
		r.add(gemmOp{g, r.Scratch(fmt.Sprint(blasScratch, r.current().lane), blasWorkspaceBytes)})
	}
}

// Zero clears device memory.
func (r *Recorder) Zero(p Ptr, bytes int) {
	if bytes > 0 {
		r.add(memoryOp{"cuMemsetD8Async", p, 0, bytes})
	}
}

// Copy copies device memory.
func (r *Recorder) Copy(to, from Ptr, bytes int) {
	if bytes > 0 {
		r.add(memoryOp{"cuMemcpyDtoDAsync_v2", to, uintptr(from), bytes})
	}
}

// memoryOp fills memory from a value or an address.
type memoryOp struct {
	function string
	to       Ptr
	from     uintptr
	bytes    int
}

func (memoryOp) bind(*Device) error { return nil }

func (m memoryOp) issue(d *Device, stream Stream) error {
	return d.driver.Call(m.function, uintptr(m.to), m.from, uintptr(m.bytes), uintptr(stream))
}

// Scratch returns the workspace of this name, aligned to 256 bytes and as large
// as the largest request for it. It is zeroed when allocated, not at each run.
func (r *Recorder) Scratch(name string, bytes int) Ptr {
	if bytes < 0 {
		r.Fail(fmt.Errorf("scratch %q of %d bytes", name, bytes))
	}
	r.wanted[name] = max(r.wanted[name], bytes, 1)
	if _, ok := r.workspace[name]; !ok {
		r.workspace[name] = block{address: Placeholder(callersPlaceholders + len(r.workspace))}
	}
	return r.workspace[name].address
}

// Needs is what a program asks of a device.
type Needs struct {
	Kernels   []Kernel // each once
	Launches  int      // kernels, products, fills and copies
	Grids     []Launch // every launch of a kernel, in order
	Scratch   int      // bytes
	BLASBytes int      // cuBLAS's workspaces, besides Scratch
}

// Inspect tells what a program needs, without a device.
func Inspect(program Program) (Needs, error) {
	r, err := record(program, nil)
	if err != nil {
		return Needs{}, err
	}
	return r.needs(), nil
}

func (r *Recorder) needs() Needs {
	var needs Needs
	seen := map[kernelID]bool{}
	for _, o := range r.ops() {
		needs.Launches++
		l, ok := o.(*launchOp)
		if !ok {
			continue
		}
		needs.Grids = append(needs.Grids, l.Launch)
		if !seen[l.Kernel.id()] {
			seen[l.Kernel.id()] = true
			needs.Kernels = append(needs.Kernels, l.Kernel)
		}
	}
	for name, bytes := range r.wanted {
		if strings.HasPrefix(name, blasScratch) {
			needs.BLASBytes += bytes
		} else {
			needs.Scratch += bytes
		}
	}
	return needs
}

func (r *Recorder) ops() (all []op) {
	for _, s := range r.steps {
		all = append(all, s.ops...)
	}
	return all
}

// branches reports whether the program leaves lane 0.
func (r *Recorder) branches() bool {
	return slices.ContainsFunc(r.steps, func(s step) bool { return s.lane != 0 })
}
