// Package sketch draws the pictures of the CUDA primer and its puzzles.
package sketch

import (
	"bytes"
	"image/color"
	"math"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/qrlab/qrlab/notebooks/lab"
	_ "github.com/qrlab/qrlab/plots" // registers the type of a display's metadata
)

// Lengths are in points, from the top left corner.
const (
	pageWidth = 612.0
	margin    = 12.0
	// A row of 32 cells stands to the right of its name.
	gridLeft   = 88.0
	cellWidth  = 16.0
	cellHeight = 14.0
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

// The colours of cells.
var (
	Idle   = rgb(0xeef0f2)
	Blue   = rgb(0xa2d6f3)
	Orange = rgb(0xf5cf80)
	Green  = rgb(0x9adbc5)
	Pink   = rgb(0xe6bcd3)
	Violet = rgb(0xbdb5f0)
	Red    = rgb(0xf0805a)

	ink, faint = rgb(0x1b2028), rgb(0x59636e)
)

// Team is the colour of the i-th block or warp.
func Team(i int) color.RGBA { return []color.RGBA{Blue, Orange, Violet, Pink}[i&3] }

// Cell is one square of a grid.
type Cell struct {
	Colour color.RGBA
	Text   string
}

// Picture grows downwards as things are added to it.
type Picture struct {
	title  string
	bottom float64
	marks  []func(c vg.Canvas)
}

// New starts a picture with a title, and lines of explanation under it.
func New(title string, notes ...string) *Picture {
	p := &Picture{title: title, bottom: 34}
	p.text(margin, 20, left, style{13, ink, xfont.WeightBold}, title)
	for _, note := range notes {
		p.text(margin, p.bottom+4, left, style{10, faint, xfont.WeightNormal}, note)
		p.bottom += 17
	}
	return p
}

// Heading starts a part of the picture.
func (p *Picture) Heading(words string) {
	p.text(margin, p.bottom+14, left, style{10, ink, xfont.WeightBold}, words)
	p.bottom += 23
}

// Row adds a named row of at most 32 cells.
func (p *Picture) Row(name string, count int, cell func(i int) Cell) {
	p.text(gridLeft-5, p.bottom+cellHeight/2, right, label, name)
	p.grid(gridLeft, p.bottom, 1, count, func(_, j int) Cell { return cell(j) })
	p.bottom += cellHeight
}

func (p *Picture) grid(x, y float64, rows, columns int, cell func(i, j int) Cell) {
	for i := range rows {
		for j := range columns {
			c := cell(i, j)
			p.box(x+float64(j)*cellWidth, y+float64(i)*cellHeight, cellWidth-1, cellHeight-1, c.Colour, style{7.5, ink, xfont.WeightNormal}, c.Text)
		}
	}
}

type style struct {
	size   vg.Length
	colour color.Color
	weight xfont.Weight
}

var (
	label = style{9, ink, xfont.WeightNormal}
	fonts = font.NewCache(liberation.Collection())
)

// The share of a text's width that lies before its anchor.
const left, centre, right = 0, 0.5, 1

func point(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(-y)} }

func (p *Picture) text(x, y float64, align vg.Length, s style, words string) {
	p.marks = append(p.marks, func(c vg.Canvas) {
		face := fonts.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans", Weight: s.weight}, s.size)
		c.SetColor(s.colour)
		c.FillString(face, point(x, y).Sub(vg.Point{X: align * face.Width(words), Y: 0.35 * s.size}), words)
	})
}

func (p *Picture) box(x, y, width, height float64, colour color.Color, s style, words string) {
	p.marks = append(p.marks, func(c vg.Canvas) {
		c.SetColor(colour)
		c.Fill(vg.Rectangle{Min: point(x, y+height), Max: point(x+width, y)}.Path())
	})
	p.text(x+width/2, y+height/2, centre, s, words)
}

func (p *Picture) line(x0, y0, x1, y1 float64, colour color.Color) {
	p.marks = append(p.marks, func(c vg.Canvas) {
		var path vg.Path
		path.Move(point(x0, y0))
		path.Line(point(x1, y1))
		c.SetColor(colour)
		c.SetLineWidth(0.7)
		c.Stroke(path)
	})
}

func (p *Picture) arrow(x0, y0, x1, y1 float64) {
	p.line(x0, y0, x1, y1, ink)
	back := math.Atan2(y0-y1, x0-x1)
	for _, turn := range []float64{-0.45, 0.45} {
		p.line(x1, y1, x1+4*math.Cos(back+turn), y1+4*math.Sin(back+turn), ink)
	}
}

// Show displays the picture under the cell of a GoNB notebook, and does nothing elsewhere.
func (p *Picture) Show() {
	if !gonbui.IsNotebook {
		return
	}
	height := vg.Length(p.bottom + margin)
	canvas := vgimg.NewWith(vgimg.UseWH(pageWidth, height), vgimg.UseDPI(144))
	canvas.Translate(vg.Point{Y: height})
	for _, mark := range p.marks {
		mark(canvas)
	}
	var png bytes.Buffer
	lab.Must(vgimg.PngCanvas{Canvas: canvas}.WriteTo(&png))
	gonbui.SendData(&protocol.DisplayData{
		Data:     map[protocol.MIMEType]any{protocol.MIMEImagePNG: png.Bytes(), protocol.MIMETextPlain: "Picture: " + p.title},
		Metadata: map[string]any{string(protocol.MIMEImagePNG): map[string]any{"width": int(pageWidth * 96 / 72)}},
	})
	gonbui.Sync()
}
