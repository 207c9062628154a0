package plots

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/vgimg"
)

const (
	// A picture has more pixels than it is shown with, to stay sharp on a dense screen.
	pictureDPI = 144
	screenDPI  = 96
)

func (f *Figure) writePNG(w io.Writer) error {
	l, err := f.layOut()
	if err != nil {
		return err
	}
	dpi := l.page.pixelsPerInch()
	if pixels := l.width.Dots(dpi) * l.height.Dots(dpi); pixels > maxPixels {
		return fmt.Errorf("the picture would have %.0f million pixels, and the limit is %.0f; lower the resolution, or write a PDF", pixels/1e6, maxPixels/1e6)
	}
	canvas := vgimg.NewWith(vgimg.UseWH(l.width, l.height), vgimg.UseDPI(int(dpi)))
	l.paint(canvas)
	picture := canvas.Image()
	if full, ok := picture.(*image.RGBA); ok {
		picture = reduce(full)
	}
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, picture); err != nil {
		return err
	}
	_, err = w.Write(withResolution(file.Bytes(), l.page.DPI))
	return err
}

// withResolution adds a pHYs chunk, from which a document takes the picture's size.
func withResolution(file []byte, dpi int) []byte {
	const headerEnd, metre = 33, 1 // the end of the signature and IHDR; the chunk's code for its unit
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(float64(dpi)/0.0254)))
	data := slices.Concat(perMetre, perMetre, []byte{metre})
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte("pHYs"), data)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file, headerEnd, chunk...)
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
