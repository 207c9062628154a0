package plots

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib"
)

// Matrix is a named matrix for [HeatMap].
type Matrix struct {
	name       string
	rows, cols int // of the matrix
	// peaks holds the largest magnitude in each of high×wide blocks of entries.
	high, wide int
	peaks      []float64
}

// maxBlocks bounds the resolution of a heat map.
const maxBlocks = 256

// MatrixOf takes a copy of matrix i of a batch, at the resolution of a heat map.
// If the batch has no such matrix, the result is empty.
func MatrixOf[T qrlib.Float](name string, a *qrlib.Batch[T], i int) Matrix {
	if a.Validate() != nil || i < 0 || i >= a.Batch {
		return Matrix{name: name}
	}
	m := Matrix{name: name, rows: a.M, cols: a.N, high: min(a.M, maxBlocks), wide: min(a.N, maxBlocks)}
	m.peaks = make([]float64, m.high*m.wide)
	for k, value := range a.Matrix(i) {
		peak := &m.peaks[k/a.N*m.high/a.M*m.wide+k%a.N*m.wide/a.N]
		*peak = max(*peak, math.Abs(float64(value)))
	}
	return m
}

// HeatMap draws the magnitudes of matrices side by side, on one logarithmic
// scale of at most 20 decades. Exact zeros are white, and NaN and Inf are red.
func HeatMap(title string, matrices ...Matrix) *Figure {
	f := &Figure{title: title}
	matrices = first(f, matrices, 12, "matrices")
	lo, hi, aspect := math.Inf(1), math.Inf(-1), 0.0
	var zeros, failures bool
	for _, m := range matrices {
		for _, peak := range m.peaks {
			zeros, failures = zeros || peak == 0, failures || failed(peak)
			if peak > 0 && !failed(peak) {
				lo, hi = min(lo, math.Log10(peak)), max(hi, math.Log10(peak))
			}
		}
		if len(m.peaks) > 0 {
			aspect = max(aspect, m.aspect())
		}
	}
	if aspect == 0 {
		return f
	}
	if lo > hi {
		lo, hi = 0, 0
	}
	shades := heatScale{lo: max(min(lo, hi-1), hi-20), hi: hi}
	if zeros {
		f.legend = append(f.legend, legendEntry{"exactly zero", mark{paper, swatch}})
	}
	if failures {
		f.legend = append(f.legend, legendEntry{"NaN or Inf", mark{failure, swatch}})
	}
	const gap, caption, key = 12, 18, 58
	lines := (len(matrices) + 5) / 6
	perLine := (len(matrices) + lines - 1) / lines
	sizeAt := func(bodyWidth vg.Length) (width, height vg.Length) { // of one matrix
		width = min((bodyWidth-key)/vg.Length(perLine)-gap, 230/vg.Length(aspect))
		return width, width * vg.Length(aspect)
	}
	f.least.X = key + (40+gap)*vg.Length(perLine)
	f.heightAt = func(bodyWidth vg.Length) vg.Length {
		_, height := sizeAt(bodyWidth)
		return (height + caption + 4) * vg.Length(lines)
	}
	f.body = func(c draw.Canvas) {
		width, height := sizeAt(c.Size().X)
		for i, m := range matrices {
			left, top := c.Min.X+(width+gap)*vg.Length(i%perLine), c.Max.Y-(height+caption+4)*vg.Length(i/perLine)-caption
			write(c, bodyText, text.XLeft, left, top+9, shorten(bodyText, m.name, width+gap-4))
			if len(m.peaks) > 0 {
				drawCells(area(c, left, top-width*vg.Length(m.aspect()), left+width, top), m.high, m.wide,
					func(i, j int) color.RGBA { return shades.colour(m.peaks[i*m.wide+j]) })
			}
		}
		left := c.Min.X + (width+gap)*vg.Length(perLine)
		shades.drawKey(area(c, left, c.Max.Y-caption-height, left+10, c.Max.Y-caption))
	}
	return f
}

// aspect is the height of the picture over its width, kept from the extremes.
func (m Matrix) aspect() float64 { return max(0.4, min(float64(m.rows)/float64(m.cols), 2.5)) }

var failure = rgb(0xff1744)

// heatScale colours magnitudes whose logarithms run from lo to hi.
type heatScale struct{ lo, hi float64 }

func (s heatScale) colour(magnitude float64) color.RGBA {
	switch {
	case failed(magnitude):
		return failure
	case magnitude == 0:
		return paper
	}
	return heat((math.Log10(magnitude) - s.lo) / (s.hi - s.lo))
}

// heat goes from pale yellow to dark blue, in few enough shades to compress well.
func heat(t float64) color.RGBA {
	return ramp(math.Round(t*40)/40, 0xf7f4b8, 0xb9e3a8, 0x62c0b8, 0x2794bd, 0x23529f, 0x0b1d52)
}

func (s heatScale) drawKey(c draw.Canvas) {
	const shades = 64
	drawCells(c, shades, 1, func(i, _ int) color.RGBA { return heat(1 - float64(i)/(shades-1)) })
	write(c, noteText, text.XLeft, c.Min.X, c.Max.Y+9, "|entry|")
	stride := int(math.Ceil((s.hi - s.lo) / max(float64(c.Size().Y/16), 1)))
	for exponent := int(math.Ceil(s.lo)); float64(exponent) <= s.hi; exponent++ {
		if exponent%stride == 0 {
			y := c.Y((float64(exponent) - s.lo) / (s.hi - s.lo))
			c.StrokeLine2(solid(rule, 0.6), c.Max.X, y, c.Max.X+3, y)
			write(c, smallText, text.XLeft, c.Max.X+5, y, decade(exponent, s.lo > -4 && s.hi < 5))
		}
	}
}

// decade writes a power of ten, in full if plain.
func decade(exponent int, plain bool) string {
	if plain || exponent == 0 {
		return fmt.Sprint(math.Pow10(exponent))
	}
	return fmt.Sprint("1e", exponent)
}

// drawCells fills the canvas with a grid of colours. Each cell becomes many
// pixels, so that its edges stay sharp when the image is scaled.
func drawCells(c draw.Canvas, rows, cols int, colour func(i, j int) color.RGBA) {
	size, dpi := c.Size(), min(pageOf(c).pixelsPerInch(), 600)
	picture := image.NewRGBA(image.Rect(0, 0, max(int(size.X.Dots(dpi)), cols), max(int(size.Y.Dots(dpi)), rows)))
	high, wide := picture.Rect.Dy(), picture.Rect.Dx()
	for i := range rows {
		for j := range cols {
			shade := colour(i, j)
			for y := i * high / rows; y < (i+1)*high/rows; y++ {
				for x := j * wide / cols; x < (j+1)*wide/cols; x++ {
					picture.SetRGBA(x, y, shade)
				}
			}
		}
	}
	c.DrawImage(c.Rectangle, picture)
	outline(c, c.Rectangle)
}
