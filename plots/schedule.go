package plots

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib"
)

var (
	finishedR = rgb(0xc9d1d9)
	finishedV = rgb(0xfbe7bd)
)

// Schedule draws the steps of a schedule on its matrix, one small picture for
// each: what the step factors, what it reads, and what it updates. A step that
// follows the factorization is drawn with the matrix that it works towards beside H.
func Schedule(s *qrlib.Schedule) *Figure {
	f := &Figure{title: "Schedule"}
	if s == nil || s.Shape.K() <= 0 {
		return f
	}
	f.title = "The schedule of " + string(s.Variant)
	if s.Operation != qrlib.OpFactor && s.Operation != "" {
		f.title = "The schedule of " + string(s.Operation)
	}
	f.Noted(fmt.Sprintf("%d×%d, planned for %s", s.Shape.M, s.Shape.N, s.Device))
	shape := s.Shape
	if len(s.Steps) > 0 && s.Steps[0].Method == "transposed" { // a wide system factors Aᵀ
		shape.M, shape.N = shape.N, shape.M
	}
	var steps []qrlib.Step
	for _, step := range s.Steps { // other parts of the batch repeat the first's steps
		if step.Matrices.Lo == 0 && (stageOf(step.Kind) != otherStage || step.Target != "") {
			steps = append(steps, step)
		}
	}
	if steps = first(f, steps, 40, "steps"); len(steps) == 0 {
		return f
	}
	f.legend = []legendEntry{
		{"factored now", mark{panelStage.colour, swatch}}, {"gathered into T or U", mark{gatherStage.colour, swatch}},
		{"updated", mark{updateStage.colour, swatch}}, {"by these reflectors", mark{sky, swatch}},
		{"finished V", mark{finishedV, swatch}}, {"finished R", mark{finishedR, swatch}},
	}
	if steps[len(steps)-1].Target != "" {
		f.legend = append(f.legend, legendEntry{"written in Q, R or X", mark{laterStage.colour, swatch}})
	}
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
		width := pitch - gap
		for i, step := range steps {
			left, top := c.Min.X+pitch*vg.Length(i%perRow), c.Max.Y-(height+caption)*vg.Length(i/perRow)
			write(c, smallText, text.XLeft, left, top-10, shorten(smallText, fmt.Sprintf("%d %s", i+1, step.Kind), pitch))
			picture := matrixPicture{area(c, left, top-18-height, left+width, top-18), shape}
			if step.Target != "" {
				picture.drawLater(step)
				continue
			}
			picture.drawFinished(steps[:i])
			picture.drawStep(step)
		}
	}
	return f
}

// matrixPicture is a canvas whose coordinates are rows and columns.
type matrixPicture struct {
	draw.Canvas
	shape qrlib.Shape
}

// polygon fills the corners, given as row, column, row, column, …
func (p matrixPicture) polygon(colour color.Color, corners ...int) {
	var points []vg.Point
	for i := 0; i < len(corners); i += 2 {
		points = append(points, vg.Point{X: p.X(float64(corners[i+1]) / float64(p.shape.N)), Y: p.Y(1 - float64(corners[i])/float64(p.shape.M))})
	}
	p.FillPolygon(colour, points)
}

// below fills the columns from the diagonal down.
func (p matrixPicture) below(colour color.Color, columns qrlib.Range) {
	if lo, hi := columns.Lo, columns.Hi; lo < hi {
		p.polygon(colour, lo, lo, hi, hi, p.shape.M, hi, p.shape.M, lo)
	}
}

// block fills the columns from a row down.
func (p matrixPicture) block(colour color.Color, row int, columns qrlib.Range) {
	if lo, hi := columns.Lo, columns.Hi; lo < hi {
		p.polygon(colour, row, lo, row, hi, p.shape.M, hi, p.shape.M, lo)
	}
}

// drawFinished draws what the earlier steps have left of R and V.
func (p matrixPicture) drawFinished(earlier []qrlib.Step) {
	done := 0
	for _, step := range earlier {
		if rows, c := step.Reflectors.Hi, step.Columns; step.Reflectors.Len() > 0 && c.Len() > 0 {
			p.polygon(finishedR, 0, c.Lo, 0, c.Hi, rows, c.Hi, rows, c.Lo)
		}
		if step.Kind == qrlib.StepPanel {
			done = max(done, step.Reflectors.Hi)
		}
	}
	p.polygon(finishedR, 0, 0, 0, done, done, done)
	p.below(finishedV, qrlib.Range{Hi: done})
}

func (p matrixPicture) drawStep(step qrlib.Step) {
	switch stageOf(step.Kind) {
	case panelStage:
		p.block(panelStage.colour, step.Reflectors.Lo, step.Reflectors)
		p.block(updateStage.colour, step.Reflectors.Lo, step.Columns)
	case gatherStage:
		p.below(gatherStage.colour, step.Reflectors)
		p.below(gatherStage.colour, step.Next)
	default:
		p.below(sky, step.Reflectors)
		p.below(sky, step.Next)
		p.block(updateStage.colour, step.Rows.Lo, step.Columns)
	}
	outline(p.Canvas, p.Rectangle)
}

// drawLater draws the finished H on the left, with what the step reads of it, and
// the step's target on the right.
func (p matrixPicture) drawLater(step qrlib.Step) {
	half, k := (p.Max.X-p.Min.X)/2-1, p.shape.K()
	h := matrixPicture{area(p.Canvas, p.Min.X, p.Min.Y, p.Min.X+half, p.Max.Y), p.shape}
	h.polygon(finishedR, 0, 0, 0, p.shape.N, k, p.shape.N, k, k)
	h.below(finishedV, qrlib.Range{Hi: k})
	h.below(sky, step.Reflectors)
	h.below(sky, step.Next)
	outline(h.Canvas, h.Rectangle)

	target := matrixPicture{area(p.Canvas, p.Max.X-half, p.Min.Y, p.Max.X, p.Max.Y), qrlib.Shape{M: step.Rows.Hi, N: max(step.Columns.Hi, 1)}}
	target.block(laterStage.colour, step.Rows.Lo, step.Columns)
	outline(target.Canvas, target.Rectangle)
}
