package plots

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib"
)

// Schedule draws the steps of a schedule on its matrix, one small picture for
// each: what the step factors, what it reads, and what it updates. A step that
// follows the factorization is drawn with the matrix that it works towards beside H.
// The steps have the numbers that the schedule prints; those that only scale are left out.
func Schedule(s *qrlib.Schedule) *Figure {
	f := &Figure{title: "Schedule"}
	if s == nil || s.Shape.K() <= 0 {
		return f
	}
	f.title = "The schedule of " + string(s.Variant)
	note := fmt.Sprintf("%d×%d, planned for %s", s.Shape.M, s.Shape.N, s.Device)
	if s.Operation != qrlib.OpFactor && s.Operation != "" {
		f.title = "The schedule of " + string(s.Operation)
		note += when(s.Variant != "", ", variant "+string(s.Variant))
	}
	f.Noted(note)
	shape := s.Shape
	if len(s.Steps) > 0 && s.Steps[0].Method == "transposed" {
		shape.M, shape.N = shape.N, shape.M
		f.Noted("The system is wide, so the matrix that is factored is Aᵀ.")
	}
	steps := first(f, stepPictures(s, shape), 40, "steps")
	if len(steps) == 0 {
		return f
	}
	f.legend = scheduleLegend(steps)

	const gap, caption = 9, 26
	const leastPitch = 70
	gridAt := func(bodyWidth vg.Length) (perRow int, pitch, height vg.Length) {
		perRow = int((bodyWidth + gap) / leastPitch)
		pitch = (bodyWidth + gap) / vg.Length(perRow)
		return perRow, pitch, (pitch - gap) * vg.Length(max(0.4, min(float64(shape.M)/float64(shape.N), 1.6)))
	}
	f.heightAt = func(bodyWidth vg.Length) vg.Length {
		perRow, _, height := gridAt(bodyWidth)
		return (height + caption) * vg.Length((len(steps)+perRow-1)/perRow)
	}
	f.body = func(c draw.Canvas) {
		perRow, pitch, height := gridAt(c.Size().X)
		for i, step := range steps {
			left, top := c.Min.X+pitch*vg.Length(i%perRow), c.Max.Y-(height+caption)*vg.Length(i/perRow)
			write(c, smallText, text.XLeft, left, top-10, shorten(smallText, step.caption, pitch))
			step.draw(area(c, left, top-18-height, left+pitch-gap, top-18))
		}
	}
	return f
}

// scheduleLegend names the colours that the pictures use.
func scheduleLegend(steps []stepPicture) (legend []legendEntry) {
	used := map[color.RGBA]bool{}
	for _, step := range steps {
		for _, matrix := range step.matrices {
			for _, p := range matrix.patches {
				used[p.colour] = true
			}
		}
	}
	read := "by these reflectors"
	if used[laterStage.colour] {
		read = "read now"
	}
	for _, entry := range []stage{
		{"factored now", panelStage.colour}, {"gathered into T or U", gatherStage.colour}, {"updated", updateStage.colour},
		{read, sky}, {"written now", laterStage.colour}, {"finished V", finishedV}, {"finished R", finishedR},
	} {
		if used[entry.colour] {
			legend = append(legend, legendEntry{entry.name, mark{entry.colour, swatch}})
		}
	}
	return legend
}

// draw sets the step's matrices side by side.
func (s stepPicture) draw(c draw.Canvas) {
	const gap = 2
	pitch := (c.Size().X + gap) / vg.Length(len(s.matrices))
	for i, matrix := range s.matrices {
		left := c.Min.X + pitch*vg.Length(i)
		matrix.draw(area(c, left, c.Min.Y, left+pitch-gap, c.Max.Y))
	}
}

func (p *matrixPicture) draw(c draw.Canvas) {
	for _, patch := range p.patches {
		var points []vg.Point
		for corner := range slices.Chunk(patch.corners, 2) {
			row, column := float64(corner[0])/float64(p.shape.M), float64(corner[1])/float64(p.shape.N)
			points = append(points, vg.Point{X: c.X(column), Y: c.Y(1 - row)})
		}
		c.FillPolygon(patch.colour, points)
	}
	outline(c, c.Rectangle)
	if p.name != "" {
		write(c, smallText, text.XCenter, c.Center().X, c.Center().Y, p.name)
	}
}
