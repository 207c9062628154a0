package plots

import (
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas draws text as outlines, since vgpdf garbles whatever is not ASCII.
type pdfCanvas struct{ *vgpdf.Canvas }

func newPDF(width, height vg.Length) pdfCanvas { return pdfCanvas{vgpdf.New(width, height)} }

// FillString implements vg.Canvas.
func (c pdfCanvas) FillString(face font.Face, start vg.Point, words string) {
	var buffer sfnt.Buffer
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	unit := face.Font.Size / vg.Length(em)
	for i, letter := range words {
		glyph, err := face.Face.GlyphIndex(&buffer, letter)
		if err != nil {
			continue
		}
		segments, err := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		if err != nil || len(segments) == 0 {
			continue
		}
		end := i + len(string(letter))
		origin := start.X + face.Width(words[:min(end, len(words))]) - face.Width(string(letter))
		c.Fill(glyphPath(segments, func(p fixed.Point26_6) vg.Point {
			return vg.Point{X: origin + vg.Length(p.X)*unit, Y: start.Y - vg.Length(p.Y)*unit}
		}))
	}
}

func glyphPath(segments sfnt.Segments, place func(fixed.Point26_6) vg.Point) vg.Path {
	var path vg.Path
	var pen vg.Point
	for _, segment := range segments {
		a, b, c := place(segment.Args[0]), place(segment.Args[1]), place(segment.Args[2])
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(a)
			pen = a
		case sfnt.SegmentOpLineTo:
			path.Line(a)
			pen = a
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
			path.CubeTo(pen.Add(a.Sub(pen).Scale(2.0/3)), b.Add(a.Sub(b).Scale(2.0/3)), b)
			pen = b
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(a, b, c)
			pen = c
		}
	}
	return path
}
