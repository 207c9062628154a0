package puzzle

import (
	"cmp"
	"fmt"

	"github.com/qrlab/qrlab/notebooks/sketch"
)

const warp = 32

// deal says which thread takes each entry of an input, as it is drawn.
type deal struct {
	words         string
	rows, columns int
	rowName       func(row int) string
	// thread counts within a block, or is negative for no entry. The team gives the colour.
	thread func(row, column int) (team, thread int)
}

// vectorDeal draws n entries, 32 to a row.
func vectorDeal(words string, n int, thread func(i int) (team, thread int)) deal {
	return deal{words, (n + warp - 1) / warp, warp, func(row int) string { return fmt.Sprintf("from %d", row*warp) },
		func(row, column int) (int, int) {
			if row*warp+column >= n {
				return 0, -1
			}
			return thread(row*warp + column)
		}}
}

func matrixDeal(words string, rows, columns int, thread func(i, j int) (team, thread int)) deal {
	return deal{words, rows, columns, func(row int) string { return fmt.Sprint("row ", row) }, thread}
}

// worst is the first trial as it ran on the first machine that got it wrong, if any did.
func worst(runs []run) (t trial, ran bool) {
	for _, r := range runs {
		if r.err == nil && (!ran || t.fault() == nil) {
			t, ran = r.trials[0], true
		}
	}
	return t, ran
}

// draw shows the deal, and which of a trial's outputs are right.
func (p Puzzle) draw(t trial) *sketch.Picture {
	picture := sketch.New(fmt.Sprintf("The puzzle “%s”, with %s", p.name, t.name), "A number is the threadIdx.x of the thread that takes the entry.")
	picture.Heading(p.deal.words)
	for row := range p.deal.rows {
		picture.Row(p.deal.rowName(row), p.deal.columns, func(column int) sketch.Cell {
			team, thread := p.deal.thread(row, column)
			if thread < 0 {
				return sketch.Cell{}
			}
			return sketch.Cell{Colour: sketch.Team(team), Text: fmt.Sprint(thread)}
		})
	}
	picture.Heading("What your kernel left: right (green), wrong (red, with ×) or unwritten (grey)")
	for _, o := range t.outputs[:min(len(t.outputs), 2)] { // of a batch, only the first matrix
		columns := cmp.Or(o.columns, warp)
		for first := 0; first < len(o.got); first += columns {
			name := fmt.Sprintf("%s, from %d", o.name, first)
			if o.columns > 0 {
				name = fmt.Sprintf("%s, row %d", o.name, first/columns)
			} else if len(o.got) <= warp {
				name = o.name
			}
			picture.Row(name, min(columns, len(o.got)-first), func(i int) sketch.Cell { return o.cell(first + i) })
		}
	}
	return picture
}

func (o output) cell(i int) sketch.Cell {
	switch {
	case !o.written(i):
		return sketch.Cell{Colour: sketch.Idle}
	case o.right(i):
		return sketch.Cell{Colour: sketch.Green}
	}
	return sketch.Cell{Colour: sketch.Red, Text: "×"}
}
