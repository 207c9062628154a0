package course

import (
	"fmt"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
)

// The places where a kernel can keep data. Their order gives each the same colour in every picture.
const (
	Registers = "in registers"
	Shared    = "in shared memory"
	Global    = "in global memory"
	Finished  = "finished"
)

// Places lists them, as the groups of a picture.
func Places() []string { return []string{Registers, Shared, Global, Finished} }

// WhoHoldsWhat draws a miniature of how a GPU variant's panel kernel deals out its
// entries. It is empty for a variant that has no such picture.
func WhoHoldsWhat(variant qrlib.Variant) *plots.Figure {
	return plots.Snapshots(fmt.Sprintf("Who holds what in %s", variant), nil, miniature(variant)...).
		Noted("A miniature, in which a warp has 4 lanes. An entry's number and colour are its owner's.")
}

const miniatureRows, miniatureLanes = 8, 4

func owned(owner int) (group, label string) { return fmt.Sprint("owner ", owner), fmt.Sprint(owner) }

func owners(caption string, rows int, owner func(i, j int) int) plots.Snapshot {
	return plots.SnapshotOf(caption, rows, 8, func(i, j int) (string, string) { return owned(owner(i, j)) })
}

// slots draws the reflectors that the stages of a pipeline hand on, a row for each. A stage makes two.
func slots(caption string, count int) plots.Snapshot {
	return plots.SnapshotOf(caption, count, miniatureRows+1, func(slot, i int) (string, string) {
		group, _ := owned(slot / 2)
		if i == miniatureRows {
			return group, "τ"
		}
		return group, fmt.Sprint("v", slot)
	})
}

// atFirstPivot draws a matrix while its first reflector is applied.
func atFirstPivot(caption string, owner func(i, j int) int) plots.Snapshot {
	return plots.SnapshotOf(caption, miniatureRows, 9, func(i, j int) (string, string) {
		if j == 0 {
			return "", "p"
		}
		return owned(owner(i, j))
	})
}

func miniature(variant qrlib.Variant) []plots.Snapshot {
	pairOfColumns := func(_, j int) int { return j / 2 }
	switch variant {
	case qrlib.SharedPanel, qrlib.WholeShared:
		return []plots.Snapshot{
			atFirstPivot("In shared memory, by warp. All read the pivot column, p", func(_, j int) int { return (j - 1) / 2 }),
			atFirstPivot("The same by lane. A dot product is a sum over lanes", func(i, _ int) int { return max(i-1, 0) % miniatureLanes }),
		}
	case qrlib.RegisterPanel:
		return []plots.Snapshot{
			owners("The panel in registers, by warp", miniatureRows, pairOfColumns),
			owners("The same by lane", miniatureRows, func(i, _ int) int { return i % miniatureLanes }),
			slots("In shared memory: a slot for each finished reflector", 8),
		}
	case qrlib.ClusterPanel:
		return []plots.Snapshot{
			owners("The panel in registers, by block", miniatureRows, func(_, j int) int { return j / 4 }),
			owners("The same by warp, within each block", miniatureRows, func(_, j int) int { return j / 2 % 2 }),
			slots("In block 0's shared memory: its warps' slots", 4),
			slots("In block 1's: their copies, each sent as it fills", 4),
		}
	case qrlib.ColumnPipeline:
		return []plots.Snapshot{
			owners("The panel in registers, by block", miniatureRows, pairOfColumns),
			owners("The same by warp, within each block", miniatureRows, func(i, _ int) int { return i / miniatureLanes }),
			slots("In global memory: the slots, which every block can read", 8),
		}
	case qrlib.GridPanel:
		return []plots.Snapshot{
			owners("The panel in shared memory, by block", miniatureRows, func(i, _ int) int { return i / 2 }),
			owners("In global memory: the mailbox of partial sums", miniatureRows/2, func(block, _ int) int { return block }),
		}
	}
	return nil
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
	return plots.Diagram("The warps form a pipeline (time runs to the right)", []string{applies, makes}, boxes...)
}
