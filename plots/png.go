package plots

import (
	"cmp"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	// A picture has more pixels than it is shown with, to stay sharp on a dense screen.
	pictureDPI = 144
	screenDPI  = 96
)

func (f *Figure) writePNG(w io.Writer) error {
	canvas := render(f, func(width, height vg.Length) *vgimg.Canvas {
		return vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pictureDPI))
	})
	picture := canvas.Image()
	if full, ok := picture.(*image.RGBA); ok {
		picture = reduce(full)
	}
	return (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(w, picture)
}

// reduce maps a picture to 256 colours, which makes its file much
// smaller. Colours enter the palette by frequency, unless a close one is there.
func reduce(picture *image.RGBA) *image.Paletted {
	pixel := func(i int) uint32 {
		return uint32(picture.Pix[4*i])<<16 | uint32(picture.Pix[4*i+1])<<8 | uint32(picture.Pix[4*i+2])
	}
	// runs visits each run of equal pixels: most of a chart is a few long ones.
	runs := func(visit func(hex uint32, start, end int)) {
		for start, end, count := 0, 0, len(picture.Pix)/4; start < count; start = end {
			hex := pixel(start)
			for end < count && pixel(end) == hex {
				end++
			}
			visit(hex, start, end)
		}
	}
	counts, longest := map[uint32]int{}, map[uint32]int{}
	runs(func(hex uint32, start, end int) {
		counts[hex], longest[hex] = counts[hex]+end-start, max(longest[hex], end-start)
	})
	byUse := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })

	var chosen []color.RGBA
	for _, hex := range byUse {
		apart := 20 // enough for the soft edges of letters and lines
		if longest[hex] >= 8 {
			apart = 2 // the colour of an area
		}
		if _, distance := nearest(chosen, rgb(hex)); len(chosen) < 256 && distance >= apart*apart {
			chosen = append(chosen, rgb(hex))
		}
	}
	index := make(map[uint32]uint8, len(byUse))
	for _, hex := range byUse {
		i, _ := nearest(chosen, rgb(hex))
		index[hex] = uint8(i)
	}
	reduced := image.NewPaletted(picture.Rect, nil)
	for _, colour := range chosen {
		reduced.Palette = append(reduced.Palette, colour)
	}
	runs(func(hex uint32, start, end int) {
		for value, i := index[hex], start; i < end; i++ {
			reduced.Pix[i] = value
		}
	})
	return reduced
}

// nearest finds the closest colour of the palette, and the square of its distance.
func nearest(palette []color.RGBA, colour color.RGBA) (index, distance int) {
	distance = 1 << 30
	for i, p := range palette {
		r, g, b := int(p.R)-int(colour.R), int(p.G)-int(colour.G), int(p.B)-int(colour.B)
		if d := r*r + g*g + b*b; d < distance {
			index, distance = i, d
		}
	}
	return index, distance
}
