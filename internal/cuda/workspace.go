package cuda

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// workspace is the scratch memory of a program, by name.
type workspace map[string]block

type block struct {
	address Ptr
	bytes   int
}

func (w workspace) holds(wanted map[string]int) bool {
	for name, bytes := range wanted {
		if w[name].bytes < bytes {
			return false
		}
	}
	return true
}

// grow replaces the blocks that are missing or too small by zeroed ones.
func (w workspace) grow(d *Device, wanted map[string]int) error {
	for name, bytes := range wanted {
		if w[name].bytes >= bytes {
			continue
		}
		old := w[name].address
		delete(w, name)
		if err := d.Free(old); err != nil {
			return err
		}
		address, err := d.Alloc(bytes)
		if err != nil {
			return err
		}
		w[name] = block{address, bytes}
		if strings.HasPrefix(name, blasScratch) {
			continue
		}
		if err := d.call("cuMemsetD8Async", uintptr(address), 0, uintptr(bytes), 0); err != nil {
			return err
		}
	}
	return d.Wait(0)
}

func (w workspace) free(d *Device) (err error) {
	for _, b := range w {
		err = errors.Join(err, d.Free(b.address))
	}
	clear(w)
	return err
}

// prepare records a program on the workspace, ready to be issued. If the
// workspace has to grow, it first calls beforeGrowth with the sizes wanted.
func (w workspace) prepare(ctx context.Context, d *Device, program Program, beforeGrowth func(wanted map[string]int) error) (*Recorder, error) {
	r, err := record(program, w)
	if err != nil {
		return nil, err
	}
	if !w.holds(r.wanted) {
		if err := beforeGrowth(r.wanted); err != nil {
			return nil, err
		}
		if err := w.grow(d, r.wanted); err != nil {
			return nil, err
		}
		if r, err = record(program, w); err != nil {
			return nil, err
		}
	}
	if err := d.load(ctx, r.needs().Kernels); err != nil {
		return nil, err
	}
	return r, d.DoAlone(func() error {
		for _, o := range r.ops() {
			if err := o.bind(d); err != nil {
				return err
			}
		}
		return nil
	})
}

// Run runs a program once, after the work in the default stream, and waits for
// it. Its steps go one after another, without a graph.
func (d *Device) Run(ctx context.Context, program Program) (err error) {
	w := workspace{}
	defer func() { err = errors.Join(err, w.free(d)) }()
	r, err := w.prepare(ctx, d, program, func(map[string]int) error { return ctx.Err() })
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err = d.DoAlone(func() error { return d.issue(r.ops(), 0) })
	return cmp.Or(err, d.Wait(0))
}

// issue puts operations in a stream. The caller is within DoAlone.
func (d *Device) issue(ops []op, stream Stream) error {
	for _, o := range ops {
		if err := o.issue(d, stream); err != nil {
			return err
		}
	}
	return nil
}
