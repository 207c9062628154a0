package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// mark is how a series looks. The colours are from Okabe and Ito's and Paul
// Tol's palettes for colour-blind readers; shapes tell apart those that share one.
type mark struct {
	colour color.RGBA
	shape  shape
}

type shape int

const (
	circle shape = iota
	square
	diamond
	triangle
	wedge
	rightward
	leftward
	pentagon
	star
	sparkle
	shapeCount

	swatch      // a legend's sample of an area
	dash        // and of a guide line
	cross       // a failure
	firstStroke // a legend's sample of a curve; the other strokes follow

	hollow shape = 1 << 8 // added to a polygon, draws only its edge
)

var (
	blue      = rgb(0x0072b2)
	orange    = rgb(0xe69f00)
	green     = rgb(0x009e73)
	vermilion = rgb(0xd55e00)
	sky       = rgb(0x56b4e9)
	pink      = rgb(0xcc79a7)
	indigo    = rgb(0x332288)
	olive     = rgb(0x999933)
	wine      = rgb(0x882255)
	grey      = rgb(0x8c959f)
	charcoal  = rgb(0x424a53)

	cycle = []color.RGBA{blue, orange, green, vermilion, sky, pink, indigo, olive, wine}
)

// marks keeps one look for each precision, variant and peer in every chart.
// No two precisions share a shape.
var marks = map[string]mark{
	"auto": {blue, circle}, "fast": {orange, square},
	"fp32": {indigo, diamond}, "fp64": {charcoal, star},
	"tf32": {vermilion, triangle}, "fp16": {pink, wedge},
	"bf16x3": {green, sparkle}, "fp16x3": {sky, leftward}, "tf32x3": {wine, rightward}, "bf16x9": {olive, pentagon},

	"unblocked": {wine, square}, "compact-wy": {orange, circle}, "wy": {pink, triangle}, "two-level": {green, diamond},
	"recursive": {sky, wedge}, "cholesky-panel": {vermilion, square}, "tsqr": {olive, diamond},
	"whole-shared": {olive, triangle}, "global-panel": {pink, circle}, "shared-panel": {sky, square}, "grid-panel": {indigo, triangle},
	"fused-update": {green, wedge}, "register-panel": {vermilion, diamond}, "cluster-panel": {wine, wedge}, "column-pipeline": {orange, triangle},
	"register-tile": {indigo, square}, "streamed-update": {sky, diamond}, "look-ahead": {green, circle},
	"householder-look-ahead": {wine, circle}, "resident-update": {vermilion, star}, "wide-update": {indigo, star},

	"cuSOLVER": {charcoal, diamond}, "cuBLAS": {grey, triangle}, "OpenBLAS": {charcoal, square}, "gonum": {grey, wedge},
}

// markOf is the look that belongs to a name, or else the i-th of a cycle.
func markOf(name string, i int) mark {
	if m, ok := marks[name]; ok {
		return m
	}
	return mark{cycle[i%len(cycle)], shape(i) % shapeCount}
}

const markRadius vg.Length = 3.7

func (m mark) isStroke() bool { return m.shape >= firstStroke && m.shape < hollow }

// width is the room that the mark takes in a legend.
func (m mark) width() vg.Length {
	if m.isStroke() {
		return 27
	}
	return 12
}

func (m mark) draw(c draw.Canvas, at vg.Point) {
	if m.isStroke() {
		c.StrokeLine2(stroked(m.colour, int(m.shape-firstStroke)), at.X-m.width()/2, at.Y, at.X+m.width()/2, at.Y)
		return
	}
	switch m.shape {
	case swatch:
		box := vg.Rectangle{Min: at.Sub(vg.Point{X: 5, Y: 4.5}), Max: at.Add(vg.Point{X: 5, Y: 4.5})}
		fill(c, m.colour, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
		outline(c, box)
	case dash:
		c.StrokeLine2(dashed(m.colour), at.X-6, at.Y, at.X+6, at.Y)
	case cross:
		const r = markRadius
		c.StrokeLine2(solid(m.colour, 1.8), at.X-r, at.Y-r, at.X+r, at.Y+r)
		c.StrokeLine2(solid(m.colour, 1.8), at.X-r, at.Y+r, at.X+r, at.Y-r)
	default: // a rim of paper keeps marks that overlap apart
		polygon := m.shape &^ hollow
		c.FillPolygon(paper, polygon.corners(at, markRadius+0.7))
		c.FillPolygon(m.colour, polygon.corners(at, markRadius))
		if m.shape&hollow != 0 {
			c.FillPolygon(paper, polygon.corners(at, 0.6*markRadius))
		}
	}
}

// forms describes each polygon: its corners, the fraction of a turn to the first, and
// how far every second corner is drawn in towards the centre.
var forms = [shapeCount]struct{ sides, turn, dent float64 }{
	circle: {20, 0, 0}, square: {4, 0.125, 0}, diamond: {4, 0, 0}, triangle: {3, 0.25, 0}, wedge: {3, 0.75, 0},
	rightward: {3, 0, 0}, leftward: {3, 0.5, 0}, pentagon: {5, 0.25, 0}, star: {10, 0.25, 0.55}, sparkle: {8, 0, 0.6},
}

// corners are those of a polygon with about the area of a circle of this radius.
func (s shape) corners(centre vg.Point, radius vg.Length) []vg.Point {
	form := forms[s]
	reach := float64(radius) * math.Sqrt(2*math.Pi/(form.sides*math.Sin(2*math.Pi/form.sides)*(1-0.7*form.dent))) * (1 - 0.35/form.sides)
	points := make([]vg.Point, int(form.sides))
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * (form.turn + float64(i)/form.sides))
		length := reach * (1 - form.dent*float64(i%2))
		points[i] = centre.Add(vg.Point{X: vg.Length(length * cos), Y: vg.Length(length * sin)})
	}
	return points
}
