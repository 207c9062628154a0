package plots

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// frame is the area within a pair of axes.
type frame struct {
	draw.Canvas
	x, y scale
	// stagger raises a series' failures, so that they do not hide another's.
	stagger vg.Length
}

// newFrame draws the axes. The caller draws the grid, over any background.
func newFrame(c draw.Canvas, x, y scale) frame {
	p, label := plot.New(), pageOf(c).inFont(bodyText)
	p.BackgroundColor = nil
	for axis, s := range map[*plot.Axis]scale{&p.X: x, &p.Y: y} {
		axis.Min, axis.Max, axis.Padding = s.min, s.max, 0
		axis.LineStyle = solid(rule, 0.6)
		axis.Label.Padding = 5
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = label.Font, muted
		axis.Tick.Marker, axis.Tick.LineStyle, axis.Tick.Length = plot.ConstantTicks(s.ticks), solid(rule, 0.6), 3
		axis.Tick.Label.Font, axis.Tick.Label.Color = pageOf(c).inFont(noteText).Font, ink
	}
	p.X.Label.Text, p.Y.Label.Text = shorten(label, x.Label, c.Size().X), shorten(label, y.Label, c.Size().Y)
	p.X.Tick.Label.YAlign, p.Y.Tick.Label.YAlign = text.YTop-0.2, text.YCenter
	c = draw.Crop(c, 0, -6, 0, 0)
	p.Draw(c)
	return frame{Canvas: p.DataCanvas(c), x: x, y: y}
}

// rowScale is an axis of named rows, the first at the top. Row i is at −i.
func rowScale(names []string) scale {
	s := scale{min: 0.5 - float64(len(names)), max: 0.5}
	for i, name := range names {
		s.ticks = append(s.ticks, plot.Tick{Value: -float64(i), Label: shorten(noteText, name, labelWidth) + " "})
	}
	return s
}

// axisHeight is what a horizontal axis takes, with its ticks and label.
const axisHeight vg.Length = 38

func (s scale) fraction(placed float64) float64 { return (placed - s.min) / (s.max - s.min) }

func (f frame) atX(value float64) vg.Length { return f.X(f.x.fraction(f.x.place(value))) }
func (f frame) atY(value float64) vg.Length { return f.Y(f.y.fraction(f.y.place(value))) }
func (f frame) at(x, y float64) vg.Point    { return vg.Point{X: f.atX(x), Y: f.atY(y)} }

func (f frame) gridX() {
	for _, tick := range f.x.ticks {
		x := f.X(f.x.fraction(tick.Value))
		f.StrokeLine2(solid(faint, 0.6), x, f.Min.Y, x, f.Max.Y)
	}
}

func (f frame) grid() {
	f.gridX()
	for _, tick := range f.y.ticks {
		y := f.Y(f.y.fraction(tick.Value))
		f.StrokeLine2(solid(faint, 0.6), f.Min.X, y, f.Max.X, y)
	}
}

// point draws a mark, or a cross in its colour if a value is a failure.
func (f frame) point(m mark, x, y float64) {
	at := f.at(x, y)
	if failed(x) || failed(y) {
		m.shape, at.Y = cross, at.Y+f.stagger
	}
	m.draw(f.Canvas, at)
}

// label names points, each on the nearest side that is free of marks, names and obstacles.
func (f frame) label(points []vg.Point, names []string, obstacles []vg.Rectangle) {
	var taken []vg.Rectangle
	for _, p := range points { // a name just beside another mark would seem to be its own
		taken = append(taken, boxAround(p, 8*markRadius, 2.4*markRadius))
	}
	taken = append(taken, obstacles...)
	free := func(r vg.Rectangle, own int) bool {
		for i, t := range taken {
			if i != own && overlap(r, t) {
				return false
			}
		}
		return f.Contains(r.Min) && f.Contains(r.Max)
	}
	sides := []vg.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: -1, Y: -1}}
	const height, nearest, distances = 10, 7, 12
	for i, p := range points {
		name := shorten(smallText, names[i], labelWidth)
		width := smallText.Width(name) + 2
		for try := 0; name != "" && try < distances*len(sides); try++ {
			side, reach := sides[try%len(sides)], vg.Length(nearest+9*(try/len(sides)))
			edge := p.Add(side.Scale(reach))
			centre := edge.Add(vg.Point{X: side.X * width / 2, Y: side.Y * height / 2})
			if r := boxAround(centre, width, height); free(r, i) {
				atCorner := side.X != 0 && side.Y != 0
				if reach > nearest || atCorner {
					f.StrokeLines(solid(grey, 0.5), []vg.Point{p, edge})
				}
				write(f.Canvas, smallText, text.XCenter, centre.X, centre.Y, name)
				taken = append(taken, r)
				break
			}
		}
	}
}

// boxesAlong covers lines with small squares, which make them obstacles to [frame.label].
func boxesAlong(lines ...[]vg.Point) []vg.Rectangle {
	const side = 2
	var boxes []vg.Rectangle
	for _, line := range lines {
		for i := 1; i < len(line); i++ {
			start, along := line[i-1], line[i].Sub(line[i-1])
			length := vg.Length(math.Hypot(float64(along.X), float64(along.Y)))
			for gone := vg.Length(0); gone < length; gone += side / 2 {
				boxes = append(boxes, boxAround(start.Add(along.Scale(gone/length)), side, side))
			}
		}
	}
	return boxes
}

func boxAround(centre vg.Point, width, height vg.Length) vg.Rectangle {
	half := vg.Point{X: width / 2, Y: height / 2}
	return vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
