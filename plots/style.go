package plots

import (
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	paper    = rgb(0xffffff)
	ink      = rgb(0x1f2328)
	muted    = rgb(0x59636e)
	rule     = rgb(0xaeb6bf)
	faint    = rgb(0xe6e9ed)
	stripe   = rgb(0xf6f8fa)
	alarm    = rgb(0xb3261e)
	alarmed  = rgb(0xfdeeec) // the side of the gate that fails
	recorded = rgb(0x8a5a00)
)

var (
	titleText = lettering(13.5, ink, xfont.WeightBold)
	bodyText  = lettering(10, ink, xfont.WeightNormal)
	noteText  = lettering(9.5, muted, xfont.WeightNormal)
	smallText = lettering(9, ink, xfont.WeightNormal)
	boldText  = lettering(9.5, ink, xfont.WeightBold)
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// blend goes from a, at t = 0, to b, at t = 1.
func blend(a, b color.RGBA, t float64) color.RGBA {
	mix := func(x, y uint8) uint8 { return uint8(float64(x) + (float64(y)-float64(x))*t + 0.5) }
	return color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// ramp is the colour at t, from 0 to 1, among evenly spaced stops.
func ramp(t float64, stops ...uint32) color.RGBA {
	if !(t > 0) {
		t = 0
	}
	at := min(t, 1) * float64(len(stops)-1)
	i := min(int(at), len(stops)-2)
	return blend(rgb(stops[i]), rgb(stops[i+1]), at-float64(i))
}

// inkOn is the colour of text that can be read on the background.
func inkOn(background color.RGBA) color.RGBA {
	if 299*int(background.R)+587*int(background.G)+114*int(background.B) < 140_000 {
		return paper
	}
	return ink
}

func lettering(size vg.Length, colour color.Color, weight xfont.Weight) text.Style {
	return text.Style{
		Color: colour, Handler: plot.DefaultTextHandler, YAlign: text.YCenter,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size, Weight: weight},
	}
}

func coloured(style text.Style, colour color.Color) text.Style {
	style.Color = colour
	return style
}

// write draws one line of text, centred on y.
func write(c draw.Canvas, style text.Style, align text.XAlignment, x, y vg.Length, words string) {
	style = pageOf(c).inFont(style)
	style.XAlign = align
	c.FillText(style, vg.Point{X: x, Y: y + style.Font.Size/10}, words)
}

func fill(c draw.Canvas, colour color.Color, left, bottom, right, top vg.Length) {
	c.FillPolygon(colour, []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
}

func outline(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(solid(rule, 0.6))
	c.Stroke(r.Path())
}

func solid(colour color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width}
}

func dashed(colour color.Color) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: 1.1, Dashes: []vg.Length{4, 2.5}}
}

// strokes are the dash patterns that tell apart curves of one colour.
var strokes = [][]vg.Length{nil, {6, 3}, {1.4, 2.2}, {7, 2.2, 1.4, 2.2}, {3, 3}, {12, 3}}

func stroked(colour color.Color, stroke int) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: 1.4, Dashes: strokes[stroke]}
}

// shorten puts words on one line of at most this width.
func shorten(style text.Style, words string, width vg.Length) string {
	letters := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(words, "?")), " "))
	for i, letter := range letters {
		if letter < ' ' || letter == 0x7f || letter == 0xfffe || letter == 0xffff { // not allowed in SVG
			letters[i] = '?'
		}
	}
	if style.Width(string(letters)) <= width {
		return string(letters)
	}
	letters = letters[:min(len(letters), max(int(width), 0))] // no letter is narrower than a point
	for len(letters) > 0 && style.Width(string(letters)+"…") > width {
		letters = letters[:len(letters)-1]
	}
	return string(letters) + "…"
}

// wrap breaks words into at most so many lines of this width.
func wrap(style text.Style, words string, width vg.Length, maxLines int) []string {
	var lines []string
	for _, word := range strings.Fields(words) {
		if last := len(lines) - 1; last >= 0 && (last == maxLines-1 || style.Width(lines[last]+" "+word) <= width) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	for i, line := range lines {
		lines[i] = shorten(style, line, width)
	}
	return lines
}

// widest is the width of the longest of the labels.
func widest(style text.Style, labels []string) vg.Length {
	var width vg.Length
	for _, label := range labels {
		width = max(width, style.Width(label))
	}
	return width
}
