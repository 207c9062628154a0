package plots

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

var (
	finishedR = rgb(0xc9d1d9)
	finishedV = rgb(0xfbe7bd)
)

// stepPicture is what one step does, on one matrix or on two.
type stepPicture struct {
	caption  string
	matrices []*matrixPicture
}

// matrixPicture is a matrix with coloured patches, the later over the earlier.
type matrixPicture struct {
	name    string
	shape   qrlib.Shape
	patches []patch
}

// patch is a polygon whose corners are given as row, column, row, column, …
type patch struct {
	colour  color.RGBA
	corners []int
}

// stepPictures pictures the steps of a schedule that factors a matrix of this shape.
func stepPictures(s *qrlib.Schedule, shape qrlib.Shape) (pictures []stepPicture) {
	var earlier []qrlib.Step
	for i, step := range s.Steps {
		repeated := step.Matrices.Lo != 0 // other parts of the batch repeat the first's steps
		if repeated || (stageOf(step.Kind) == otherStage && step.Target == "") {
			continue
		}
		picture := stepPicture{caption: fmt.Sprintf("%d %s", i, step.Kind)}
		if step.Target == "" {
			picture.matrices = []*matrixPicture{factoring(shape, earlier, step)}
			earlier = append(earlier, step)
		} else {
			picture.matrices = []*matrixPicture{readBy(s.Operation, shape, step), writtenBy(s, step)}
		}
		pictures = append(pictures, picture)
	}
	return pictures
}

// factoring pictures a step of the factorization, over what the earlier ones have left of R and V.
func factoring(shape qrlib.Shape, earlier []qrlib.Step, step qrlib.Step) *matrixPicture {
	p := &matrixPicture{shape: shape}
	var done qrlib.Range
	for _, before := range earlier {
		if before.Reflectors.Len() > 0 {
			p.block(finishedR, qrlib.Range{Hi: before.Reflectors.Hi}, before.Columns)
		}
		if before.Kind == qrlib.StepPanel {
			done.Hi = max(done.Hi, before.Reflectors.Hi)
		}
	}
	p.above(finishedR, done, done.Hi)
	p.below(finishedV, done)

	switch stageOf(step.Kind) {
	case panelStage:
		rows := qrlib.Range{Lo: step.Reflectors.Lo, Hi: shape.M}
		p.block(panelStage.colour, rows, step.Reflectors)
		p.block(updateStage.colour, rows, step.Columns)
	case gatherStage:
		p.below(gatherStage.colour, step.Reflectors)
		p.below(gatherStage.colour, step.Next)
	default:
		p.below(sky, step.Reflectors)
		p.below(sky, step.Next)
		p.block(updateStage.colour, qrlib.Range{Lo: step.Rows.Lo, Hi: shape.M}, step.Columns)
	}
	return p
}

// readBy pictures what a step with a target reads: of a product's A, of a triangular
// solve's R, or else of the finished H.
func readBy(op qrlib.Operation, shape qrlib.Shape, step qrlib.Step) *matrixPicture {
	p, diagonal := &matrixPicture{shape: shape}, qrlib.Range{Hi: shape.K()}
	if op == qrlib.OpMultiply {
		if p.name = "A"; step.Kind == qrlib.StepProduct {
			p.block(sky, qrlib.Range{Hi: shape.M}, qrlib.Range{Hi: shape.N})
		}
		return p
	}
	p.above(finishedR, diagonal, shape.N)
	if op != qrlib.OpSolveTriangular {
		p.below(finishedV, diagonal)
	}
	switch step.Kind {
	case qrlib.StepGather, qrlib.StepPack:
		p.below(gatherStage.colour, step.Reflectors)
	case qrlib.StepCopyR, qrlib.StepPivot, qrlib.StepSolve, qrlib.StepSolveRows, qrlib.StepRefine:
		p.above(sky, diagonal, shape.N)
	case qrlib.StepDivide:
		p.above(sky, step.Rows, step.Rows.Hi)
	case qrlib.StepEliminate:
		if step.Rows.Lo < step.Terms.Lo {
			p.block(sky, step.Rows, step.Terms)
		} else { // the solve is with Rᵀ
			p.block(sky, step.Terms, step.Rows)
		}
	default:
		p.below(sky, step.Reflectors)
		p.below(sky, step.Next)
	}
	return p
}

// writtenBy pictures what a step writes of its target, which is as large as the schedule's steps reach.
func writtenBy(s *qrlib.Schedule, step qrlib.Step) *matrixPicture {
	p := &matrixPicture{name: strings.ToUpper(step.Target)}
	switch solves := s.Operation == qrlib.OpSolve || s.Operation == qrlib.OpSolveFactored; {
	case step.Target == "order":
		p.name = "P"
	case step.Target == "c" && solves:
		p.name = "QᵀB"
	}
	for _, other := range s.Steps {
		if other.Target == step.Target {
			p.shape.M, p.shape.N = max(p.shape.M, other.Rows.Hi), max(p.shape.N, other.Columns.Hi)
		}
	}
	switch step.Kind {
	case qrlib.StepCheck: // it only looks
		p.block(sky, step.Rows, step.Columns)
	case qrlib.StepCopyR:
		p.above(laterStage.colour, step.Rows, step.Columns.Hi)
	default:
		p.block(laterStage.colour, step.Rows, step.Columns)
	}
	return p
}

// below fills the columns from the diagonal down.
func (p *matrixPicture) below(colour color.RGBA, columns qrlib.Range) {
	if lo, hi := columns.Lo, columns.Hi; lo < hi {
		p.patches = append(p.patches, patch{colour, []int{lo, lo, hi, hi, p.shape.M, hi, p.shape.M, lo}})
	}
}

// above fills the rows from the diagonal rightwards, up to a column.
func (p *matrixPicture) above(colour color.RGBA, rows qrlib.Range, end int) {
	if lo, hi := rows.Lo, rows.Hi; lo < hi {
		p.patches = append(p.patches, patch{colour, []int{lo, lo, lo, end, hi, end, hi, hi}})
	}
}

func (p *matrixPicture) block(colour color.RGBA, rows, columns qrlib.Range) {
	if rows.Len() > 0 && columns.Len() > 0 {
		p.patches = append(p.patches, patch{colour, []int{rows.Lo, columns.Lo, rows.Lo, columns.Hi, rows.Hi, columns.Hi, rows.Hi, columns.Lo}})
	}
}
