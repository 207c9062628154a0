package plots

import (
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Snapshot is a small matrix of coloured cells, for [Snapshots].
type Snapshot struct {
	caption       string
	rows, columns int
	cells         []snapshotCell // row after row
}

type snapshotCell struct{ group, label string }

// maxCells bounds the rows and the columns of a snapshot.
const maxCells = 48

// SnapshotOf calls cell at once for each entry, up to 48 rows and columns. The group gives
// the entry's colour, or none if it is empty. The label should be a character or two.
func SnapshotOf(caption string, rows, columns int, cell func(i, j int) (group, label string)) Snapshot {
	s := Snapshot{caption: caption, rows: max(min(rows, maxCells), 0), columns: max(min(columns, maxCells), 0)}
	for k := range s.rows * s.columns {
		group, label := cell(k/s.columns, k%s.columns)
		s.cells = append(s.cells, snapshotCell{group, label})
	}
	return s
}

// Snapshots draws matrices in reading order, such as the frames of an algorithm at work.
// The groups take their colours as in a [Diagram].
func Snapshots(title string, groups []string, snapshots ...Snapshot) *Figure {
	f := &Figure{title: title}
	snapshots = first(f, snapshots, 24, "snapshots")
	var used []string
	for _, s := range snapshots {
		for _, cell := range s.cells {
			used = appendNew(used, cell.group)
		}
	}
	if len(used) == 0 {
		return f
	}
	colours := f.colourGroups(groups, used)
	for _, s := range snapshots {
		f.least.X = max(f.least.X, s.size().X)
	}
	f.heightAt = func(width vg.Length) vg.Length {
		_, height := flowSnapshots(snapshots, width)
		return height
	}
	f.body = func(c draw.Canvas) {
		corners, _ := flowSnapshots(snapshots, c.Size().X)
		for i, s := range snapshots {
			s.draw(c, c.Min.X+corners[i].X, c.Max.Y-corners[i].Y, colours)
		}
	}
	return f
}

const snapshotCaption, captionLeading vg.Length = 28, 11

// pitch is the side of a cell, at which the widest snapshot still fits a screen.
func (s Snapshot) pitch() vg.Length { return min(15, 576/vg.Length(max(s.columns, 1))) }

// size includes the caption, which needs some width however narrow the matrix is.
func (s Snapshot) size() vg.Point {
	return vg.Point{X: max(s.pitch()*vg.Length(s.columns), 90), Y: snapshotCaption + s.pitch()*vg.Length(s.rows)}
}

// flowSnapshots gives the top left corner of each, measured from that of the body, and the height of all.
func flowSnapshots(snapshots []Snapshot, width vg.Length) (corners []vg.Point, height vg.Length) {
	const gap = 16
	var at vg.Point
	for _, s := range snapshots {
		if at.X > 0 && at.X+s.size().X > width {
			at = vg.Point{Y: height + gap/2}
		}
		corners, height = append(corners, at), max(height, at.Y+s.size().Y)
		at.X += s.size().X + gap
	}
	return corners, height
}

func (s Snapshot) draw(c draw.Canvas, left, top vg.Length, colours map[string]color.RGBA) {
	top -= snapshotCaption
	lines := wrap(smallText, s.caption, s.size().X+8, 2)
	for i, line := range lines {
		write(c, smallText, text.XLeft, left, top+captionLeading*vg.Length(len(lines)-i)-3, line)
	}
	for k, cell := range s.cells {
		x, y := left+s.pitch()*vg.Length(k%s.columns), top-s.pitch()*vg.Length(k/s.columns)
		if cell.group != "" {
			fill(c, colours[cell.group], x, y-s.pitch()+1, x+s.pitch()-1, y)
		}
		write(c, smallText, text.XCenter, x+s.pitch()/2-0.5, y-s.pitch()/2+0.5, shorten(smallText, cell.label, s.pitch()))
	}
}
