package qrlib

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// FactorMixed factors batches of different shapes, such as the layers of a
// model, and returns their factorizations in the same order. Those with the
// same M and N go through as one batch, and the groups run side by side.
//
// If some matrices fail, the error joins a [*MatrixError] for each batch that
// has any, and all the results are returned with it.
func FactorMixed[T Float](ctx context.Context, batches []*Batch[T], options ...Option) ([]*Factorization[T], error) {
	results := make([]*Factorization[T], len(batches))
	status, err := runGroups(ctx, batches, options, func(c config, a *Batch[T], members []member) ([]schedule.Status, error) {
		whole, err := factor(ctx, c, a)
		if whole == nil {
			return nil, err
		}
		for _, m := range members {
			part := *whole
			part.H, part.Tau, part.status = whole.H.slice(m.Range), whole.Tau.slice(m.Range), whole.status[m.Lo:m.Hi]
			if c.Pivot {
				part.Independent = whole.Independent[m.Lo:m.Hi:m.Hi]
				part.Perm, part.Rank = whole.Perm[m.Lo:m.Hi:m.Hi], whole.Rank[m.Lo:m.Hi:m.Hi]
			}
			results[m.index] = &part
		}
		return whole.status, nil
	})
	if err != nil {
		return nil, err
	}
	return results, mixedError(status)
}

// QRMixed is [QR] for batches of different shapes, grouped as by [FactorMixed].
func QRMixed[T Float](ctx context.Context, batches []*Batch[T], options ...Option) (q, r []*Batch[T], err error) {
	q, r = make([]*Batch[T], len(batches)), make([]*Batch[T], len(batches))
	status, err := runGroups(ctx, batches, options, func(c config, a *Batch[T], members []member) ([]schedule.Status, error) {
		wholeQ, wholeR, status, err := thinQR(ctx, c, a)
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			q[m.index], r[m.index] = wholeQ.slice(m.Range), wholeR.slice(m.Range)
		}
		return status, nil
	})
	if err != nil {
		return nil, nil, err
	}
	return q, r, mixedError(status)
}

// member is one of the caller's batches, and its matrices within its group.
type member struct {
	index int
	Range
}

// groupsAtOnce bounds the groups under way, and so their memory.
const groupsAtOnce = 8

// runGroups calls run on each group, and returns the statuses of each batch.
func runGroups[T Float](ctx context.Context, batches []*Batch[T], options []Option,
	run func(c config, a *Batch[T], members []member) ([]schedule.Status, error),
) ([][]schedule.Status, error) {
	c, err := configureCall[T](ctx, options)
	if err != nil {
		return nil, err
	}
	groups, total, err := groupBySize(batches)
	if err != nil {
		return nil, err
	}
	status, errs := make([][]schedule.Status, len(batches)), make([]error, len(groups))
	slots := make(chan struct{}, groupsAtOnce)
	if c.MemoryLimit > 0 { // each group may use all of it
		slots = make(chan struct{}, 1)
	}
	share := shareProgress(c.Progress, total)
	var running sync.WaitGroup
	for g, members := range groups {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			own := c
			own.Progress = share()
			var flags []schedule.Status
			if flags, errs[g] = run(own, join(batches, members), members); errs[g] != nil {
				return
			}
			for _, m := range members {
				status[m.index] = flags[m.Lo:m.Hi]
			}
		})
	}
	running.Wait()
	for g, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("batch %d: %w", groups[g][0].index, err)
		}
	}
	return status, nil
}

func groupBySize[T Float](batches []*Batch[T]) (groups [][]member, total int, err error) {
	place := map[[2]int]int{}
	for i, b := range batches {
		if err := checkInput(b); err != nil {
			return nil, 0, fmt.Errorf("batch %d: %w", i, err)
		}
		g, known := place[[2]int{b.M, b.N}]
		first := 0
		if known {
			first = groups[g][len(groups[g])-1].Hi
		} else {
			g, groups = len(groups), append(groups, nil)
			place[[2]int{b.M, b.N}] = g
		}
		groups[g] = append(groups[g], member{i, Range{first, first + b.Batch}})
		total += b.Batch
	}
	return groups, total, nil
}

// join lays a group's batches end to end.
func join[T Float](batches []*Batch[T], members []member) *Batch[T] {
	first := batches[members[0].index]
	if len(members) == 1 {
		return first
	}
	all := newLike[T](Shape{members[len(members)-1].Hi, first.M, first.N})
	for _, m := range members {
		copy(all.slice(m.Range).Data, batches[m.index].Data)
	}
	return all
}

func (b *Batch[T]) slice(r Range) *Batch[T] {
	size := b.M * b.N
	return &Batch[T]{Shape{r.Len(), b.M, b.N}, b.Data[r.Lo*size : r.Hi*size : r.Hi*size]}
}

// shareProgress returns a source of progress functions whose counts add up.
func shareProgress(report func(done, total int), total int) func() func(done, total int) {
	var mutex sync.Mutex
	var sum int
	return func() func(done, total int) {
		if report == nil {
			return nil
		}
		counted := 0
		return func(done, _ int) {
			mutex.Lock()
			defer mutex.Unlock()
			sum, counted = sum+done-counted, done
			report(sum, total)
		}
	}
}

func mixedError(status [][]schedule.Status) error {
	var errs []error
	for i, flags := range status {
		if err := statusError(flags); err != nil {
			errs = append(errs, fmt.Errorf("batch %d: %w", i, err))
		}
	}
	return errors.Join(errs...)
}
