package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Speedup maps, over batch and matrix size, how many times faster qrlab's first
// method among the records is than the fastest peer. If there is no peer, the
// comparison is with the fastest of the other methods.
func Speedup(records []sweep.Record) *Figure {
	t, f := arrange("Speed-up", records, needTime)
	own := slices.IndexFunc(t.records, isOurs)
	if own < 0 {
		return f
	}
	subject, peers := t.methodOf(t.records[own]), slices.ContainsFunc(t.records, isPeer)
	rival := map[string]sweep.Record{}
	for _, r := range t.records {
		best, seen := rival[t.problemOf(r)]
		if t.methodOf(r) != subject && (isPeer(r) || !peers) && (!seen || r.MS < best.MS) {
			rival[t.problemOf(r)] = r
		}
	}
	var m speedupMap
	m.cells = map[[3]int]speedup{}
	compared := 0
	for _, r := range t.records {
		if other, ok := rival[t.problemOf(r)]; ok && t.methodOf(r) == subject {
			compared++
			key, ratio := [3]int{r.Batch, r.M, r.N}, other.MS/r.MS
			if old, seen := m.cells[key]; !seen || ratio < old.ratio { // of several families, the least favourable
				m.cells[key] = speedup{ratio, t.methodOf(other)}
			}
			m.batches, m.sizes = appendNew(m.batches, r.Batch), appendNew(m.sizes, [2]int{r.M, r.N})
		}
	}
	if len(m.cells) == 0 {
		return f
	}
	f.Noted(when(compared > len(m.cells), "Of several inputs of one shape, the least favourable is shown."))
	f.Noted(when(compared < len(t.problems), fmt.Sprintf("Not drawn: %s that one side lacks.", counted(len(t.problems)-compared, "problem"))))
	slices.Sort(m.batches)
	slices.SortFunc(m.sizes, func(a, b [2]int) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) })
	m.batches, m.sizes = first(f, m.batches, 24, "batch sizes"), first(f, m.sizes, 14, "matrix sizes")
	f.title = fmt.Sprintf("Speed-up of %s over the fastest %s", subject, cmp.Or(when(peers, "library"), "other method"))
	f.least = vg.Point{X: 60 + 48*vg.Length(len(m.sizes)), Y: axisHeight + 24*vg.Length(len(m.batches))}
	f.height, f.body = axisHeight+32*vg.Length(len(m.batches)), m.draw
	return f
}

type speedup struct {
	ratio float64
	over  string
}

type speedupMap struct {
	batches []int
	sizes   [][2]int
	cells   map[[3]int]speedup
}

func (m speedupMap) draw(c draw.Canvas) {
	var rows, columns []string
	for _, batch := range m.batches {
		rows = append(rows, fmt.Sprint(batch))
	}
	for _, size := range m.sizes {
		columns = append(columns, fmt.Sprintf("%d×%d", size[0], size[1]))
	}
	across, up := rowScale(columns), rowScale(rows)
	across.min, across.max = -across.max, -across.min
	for i := range across.ticks {
		across.ticks[i].Value = float64(i)
	}
	across.Label, up.Label = "matrix size", "batch"
	within := newFrame(c, across, up)
	for i, batch := range m.batches {
		for j, size := range m.sizes {
			cell, ok := m.cells[[3]int{batch, size[0], size[1]}]
			if !ok {
				continue
			}
			// White is a tie, the darkest blue 256 times faster, and the darkest orange as much slower.
			colour := ramp(0.5+math.Log2(cell.ratio)/16, 0x7f3b08, 0xe08214, 0xfdb863, 0xf7f7f7, 0x92c5de, 0x2f7fbc, 0x053061)
			low, high := within.at(float64(j)-0.5, -float64(i)-0.5), within.at(float64(j)+0.5, -float64(i)+0.5)
			fill(c, colour, low.X+1, low.Y+1, high.X-1, high.Y-1)
			centre, small := within.at(float64(j), -float64(i)), coloured(smallText, inkOn(colour))
			small.Font.Size = 7.5
			write(c, coloured(boldText, inkOn(colour)), text.XCenter, centre.X, centre.Y+5, number(cell.ratio)+"×")
			write(c, small, text.XCenter, centre.X, centre.Y-6, shorten(small, cell.over, high.X-low.X-4))
		}
	}
}
