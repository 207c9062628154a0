package gpu

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// blockLayout shares out the workspace of V, U and T. Blocks take turns in one
// slot, unless lanes keep several of them in use at once.
type blockLayout struct {
	slots map[schedule.Range]int
	// The elements between two matrices' V, and their T. They are the same for
	// all blocks, so that lanes with different matrices never meet.
	tall, square int
}

func layOutBlocks(s *schedule.Schedule) blockLayout {
	layout := blockLayout{slots: map[schedule.Range]int{}}
	var blocks []schedule.Range
	users := map[schedule.Range][]int{}
	for i, step := range s.Steps {
		for _, block := range blocksOf(step) {
			if users[block] == nil {
				blocks = append(blocks, block)
			}
			users[block] = append(users[block], i)
		}
	}
	order := newOrder(s.Steps)
	var occupants []schedule.Range
	for _, block := range blocks {
		slot := slices.IndexFunc(occupants, func(last schedule.Range) bool { return order.allBefore(users[last], users[block]) })
		if slot < 0 {
			slot, occupants = len(occupants), append(occupants, block)
		}
		occupants[slot], layout.slots[block] = block, slot
		stride := padded(block.Len(), s.Options)
		layout.tall, layout.square = max(layout.tall, (s.Shape.M-block.Lo)*stride), max(layout.square, block.Len()*stride)
	}
	return layout
}

// blocksOf lists the blocks whose workspace a step may use.
func blocksOf(s schedule.Step) []schedule.Range {
	if !s.Factors() {
		return nil
	}
	blocks := []schedule.Range{s.Block}
	if s.Kind == schedule.Sweep {
		blocks = append(blocks, s.Reflectors, s.Next)
	}
	return slices.DeleteFunc(blocks, schedule.Range.Empty)
}

// order knows which steps are sure to finish before which.
type order struct {
	steps []schedule.Step
	// done[i][lane] is one more than the last step of that lane which step i is
	// or follows.
	done []map[int]int
}

func newOrder(steps []schedule.Step) order {
	o := order{steps, make([]map[int]int, len(steps))}
	latest := map[int]map[int]int{}
	for i, s := range steps {
		done := map[int]int{}
		maps.Copy(done, latest[s.Lane])
		for _, earlier := range s.After {
			for lane, count := range o.done[earlier] {
				done[lane] = max(done[lane], count)
			}
		}
		done[s.Lane] = i + 1
		o.done[i], latest[s.Lane] = done, done
	}
	return o
}

// allBefore reports whether each of the first steps ends before any of the
// second ones with a matrix in common begins.
func (o order) allBefore(first, second []int) bool {
	for _, i := range first {
		for _, j := range second {
			x, y := o.steps[i], o.steps[j]
			meet := x.Matrices.Lo < y.Matrices.Hi && y.Matrices.Lo < x.Matrices.Hi
			if meet && (i == j || o.done[j][x.Lane] <= i) {
				return false
			}
		}
	}
	return true
}

// v is the V of the step's Block, whose origin is row and column Block.Lo. Rows
// are aligned. It holds an earlier block's leftovers until it is written.
func (f *frame) v(s schedule.Step) view {
	return f.blockView(s, "V", f.Shape.M-s.Block.Lo, f.blocks.tall)
}

// u is the U of the step's Block, laid out as its V.
func (f *frame) u(s schedule.Step) view {
	return f.blockView(s, "U", f.Shape.M-s.Block.Lo, f.blocks.tall)
}

// t is the T of the step's Block. Products read it whole, so whoever builds a
// T writes the zeros under its diagonal too.
func (f *frame) t(s schedule.Step) view { return f.blockView(s, "T", s.Block.Len(), f.blocks.square) }

func (f *frame) blockView(s schedule.Step, name string, rows, matrixStride int) view {
	if !s.Factors() {
		return f.gatheredView(s, name, rows)
	}
	element := f.Options.ElementSize()
	return view{
		Data:         f.Scratch(slotName(name, f.blocks.slots[s.Block]), f.Shape.Batch*matrixStride*element),
		MatrixStride: int64(matrixStride), RowStride: int64(padded(s.Block.Len(), f.Options)), element: element,
	}.from(s.Matrices.Lo)
}

// gatheredView is where a step that applies Q gathers its block afresh. Such steps follow the
// whole factorization, so lane 0 takes over the first slot. A tall V is nearly as large as the input.
func (f *frame) gatheredView(s schedule.Step, name string, rows int) view {
	if s.Lane == 0 {
		return f.scratchMatrices(s, slotName(name, 0), rows, s.Block.Len())
	}
	return f.temporary(s, name, rows, s.Block.Len())
}

func slotName(name string, slot int) string { return fmt.Sprintf("%s, slot %d", name, slot) }
