package course

import (
	"fmt"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
)

// The places where a kernel can keep data.
const (
	registers = "in registers"
	shared    = "in shared memory"
	global    = "in global memory"
	waiting   = "untouched for now"
)

// sketch is a picture of a matrix under construction, on a grid 24 wide.
type sketch []plots.Box

// sketchRows is the height of the matrix. A row of captions lies above it.
const sketchRows = 5

func (s *sketch) box(top, bottom, left, right int, place, text string) {
	*s = append(*s, plots.Box{Rows: span(1+top, 1+bottom), Columns: span(left, right), Group: place, Text: text})
}

func (s *sketch) caption(left, right int, text string) { s.box(-1, 0, left, right, "", text) }

func (s *sketch) column(left, right int, place, text string) {
	s.box(0, sketchRows, left, right, place, text)
}

// columns puts count equal columns side by side, numbered from first.
func (s *sketch) columns(left, width, first, count int, place, format string) {
	for i := range count {
		s.column(left+i*width, left+(i+1)*width, place, fmt.Sprintf(format, first+i))
	}
}

func (s *sketch) rest(left int) {
	s.caption(left, 24, "the rest of the matrix")
	s.column(left, 24, waiting, "updated afterwards, by matrix products")
}

// WhoHoldsWhat draws how a GPU variant's main kernel shares out a matrix. The
// picture is schematic, and is empty for a variant that has none.
func WhoHoldsWhat(variant qrlib.Variant) *plots.Figure {
	var s sketch
	if draw, ok := sketches[variant]; ok {
		draw(&s)
	}
	return plots.Diagram(fmt.Sprintf("Who holds what in %s", variant), []string{registers, shared, global, waiting}, s...)
}

var sketches = map[qrlib.Variant]func(*sketch){
	qrlib.Unblocked: func(s *sketch) {
		s.caption(0, 4, "first launch")
		s.column(0, 3, global, "one block makes the reflector")
		s.caption(4, 24, "second launch, for every column of the matrix")
		s.columns(4, 5, 0, 4, global, "block %d applies it to 32 columns")
	},
	qrlib.GlobalPanel: func(s *sketch) {
		s.caption(0, 7, "the panel")
		s.column(0, 7, global, "one block factors all 32 columns, in one launch")
		s.rest(7)
	},
	qrlib.WholeShared: func(s *sketch) {
		s.caption(0, 24, "the whole matrix, in one block")
		s.column(0, 4, shared, "the pivot column, which every warp reads")
		s.columns(4, 4, 0, 5, shared, "warp %d updates a few columns")
	},
	qrlib.SharedPanel: func(s *sketch) {
		s.caption(0, 10, "the panel, in one block")
		s.column(0, 2, shared, "pivot column")
		s.columns(2, 2, 0, 4, shared, "warp %d")
		s.rest(10)
	},
	qrlib.RegisterPanel: func(s *sketch) {
		s.caption(0, 17, "the panel, in one block: a warp has 8 columns, and its lane k has rows k, k+32, k+64, …")
		s.columns(0, 3, 0, 4, registers, "warp %d")
		s.column(12, 17, shared, "a slot and a barrier for each finished reflector")
		s.rest(17)
	},
	qrlib.ClusterPanel: func(s *sketch) {
		s.caption(0, 8, "block 0: the left half")
		s.columns(0, 2, 0, 2, registers, "warp %d")
		s.column(4, 8, shared, "its slots, each copied → as it fills")
		s.caption(8, 17, "block 1, on another multiprocessor")
		s.column(8, 12, shared, "→ the same slots, as they arrive")
		s.columns(12, 2, 0, 2, registers, "warp %d")
		s.rest(16)
	},
	qrlib.ColumnPipeline: func(s *sketch) {
		s.caption(0, 17, "the panel, over many multiprocessors: a block has 8 columns, and a thread a few rows")
		s.columns(0, 3, 0, 4, registers, "block %d")
		s.column(12, 17, global, "the slots, and a count of the reflectors published")
		s.rest(17)
	},
	qrlib.GridPanel: func(s *sketch) {
		s.caption(0, 10, "the panel, cut by rows")
		s.caption(10, 16, "the mailbox")
		for i := range sketchRows {
			s.box(i, i+1, 0, 10, shared, fmt.Sprintf("block %d", i))
			s.box(i, i+1, 10, 16, global, fmt.Sprintf("block %d's partial sums", i))
		}
		s.rest(16)
	},
	qrlib.FusedUpdate: func(s *sketch) {
		s.caption(0, 5, "V, read from H")
		s.caption(5, 19, "C: each block has 64 columns")
		s.caption(19, 24, "W never leaves the chip")
		s.stream(0, 5, shared, "64 rows of V")
		s.stream(5, 12, shared, "block 0: 64 rows at a time, twice")
		s.stream(12, 19, shared, "block 1")
		s.box(2, 3, 19, 24, shared, "each block's own W")
	},
	qrlib.StreamedUpdate: func(s *sketch) {
		s.caption(0, 4, "this panel's V")
		s.caption(4, 8, "the next one's V")
		s.caption(8, 20, "C: each warp streams down a strip, once")
		s.caption(20, 24, "for each strip")
		s.stream(0, 4, shared, "already split")
		s.stream(4, 8, shared, "already split")
		for i := range 3 {
			s.stream(8+4*i, 12+4*i, registers, fmt.Sprint("warp ", i))
		}
		s.box(1, 2, 20, 24, registers, "this panel's W")
		s.box(3, 4, 20, 24, registers, "the next VᵀC")
	},
	qrlib.RegisterTile: func(s *sketch) {
		s.caption(0, 24, "the whole matrix, and the number of the thread that has each entry, for a team of 2 × 4")
		for i := range 6 {
			for j := range 12 {
				s.box(i, i+1, j, j+1, registers, fmt.Sprint(i%2+2*(j%4)))
			}
		}
		s.box(0, 6, 13, 18, shared, "the pivot column, published by its owners")
	},
}

// stream is a strip in global memory, with one chunk of its rows on the chip.
func (s *sketch) stream(left, right int, place, text string) {
	s.box(0, 2, left, right, global, "")
	s.box(2, 3, left, right, place, text)
	s.box(3, sketchRows, left, right, global, "↓")
}

// Pipeline draws the work of register-panel's warps against time.
func Pipeline() *plots.Figure {
	const warps, columns, name = 4, 8, 3
	const makes, applies = "makes this reflector, publishes it, and applies it", "applies it, once it is published"
	var boxes []plots.Box
	for w := range warps {
		row := span(w, w+1)
		boxes = append(boxes, plots.Box{Rows: row, Columns: span(0, name), Text: fmt.Sprint("warp ", w)})
		for j := range (w + 1) * columns {
			box := plots.Box{Rows: row, Group: makes, Text: fmt.Sprint(j)}
			at := name + j + w // each warp runs a step behind the one that publishes
			if j < w*columns {
				box.Group, at = applies, name+j+j/columns+1
			}
			box.Columns = span(at, at+1)
			boxes = append(boxes, box)
		}
	}
	// The places come first, so that their colours keep their meaning.
	return plots.Diagram("The warps form a pipeline (time runs to the right)", []string{registers, shared, global, waiting, makes, applies}, boxes...)
}
