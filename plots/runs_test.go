package plots

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func changed(r sweep.Record, change func(*sweep.Record)) sweep.Record {
	change(&r)
	return r
}

func wantCaption(t *testing.T, f *Figure, phrase string, wanted bool) {
	t.Helper()
	if strings.Contains(f.Caption(), phrase) != wanted {
		t.Errorf("%q in %q should be %v", phrase, f.Caption(), wanted)
	}
}

func competitor(n int, ms float64) sweep.Record {
	return changed(record(n, "", ms, math.NaN()), func(r *sweep.Record) {
		r.Implementation, r.Variant, r.Device, r.Gate, r.Unchecked = "torch", "", "", false, true
	})
}

func TestTwoRunsAreBothDrawn(t *testing.T) {
	first, second := record(64, "auto", 2, 1e-6), record(64, "auto", 3, 1e-6)
	wantTexts(t, Ladder([]sweep.Record{first, second}), "qrlab", "qrlab (run 2)", "3.00 ms", "2.00 ms   1.50×")
	first.RunLabel, second.RunLabel = "before", "after"
	wantTexts(t, Runtime([]sweep.Record{first, second}), "qrlab (before)", "qrlab (after)")
	wantCaption(t, Runtime([]sweep.Record{first}), "run before", true)
}

func TestEveryRecordThatRanHasACell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(anyRecord, 1, 4).Draw(t, "records")
		records = append(records, records...)
		if table, _ := arrange("", records); len(table.cells) != len(sweep.Select(records, sweep.Record.Ran)) {
			t.Fatalf("%d cells", len(table.cells))
		}
	})
}

func TestACompetitorStandsBesideUsUnjudged(t *testing.T) {
	ours := changed(record(64, "auto", 2, 1e-6), func(r *sweep.Record) { r.Cond, r.Threads = 2, 1 })
	records := []sweep.Record{ours, competitor(64, 8)}
	wantTexts(t, Speedup(records), "4.00×", "torch", "Measured on a test. No device is given for torch.")
	wantCaption(t, Errors(records), "Not drawn: 1 case without measured errors (torch)", true)
	if words := texts(t, Ladder(records)); slices.Contains(words, failedRung.name) {
		t.Errorf("the ladder has %q", words)
	}
	handMade := changed(record(8, "auto", 1, 0), func(r *sweep.Record) { r.Gate = false })
	if table := Results(append(records, handMade)).String(); strings.Count(table, "not checked") != 2 || strings.Contains(table, "FAILS") {
		t.Errorf("the table is\n%s", table)
	}
}

func TestAPrecisionKeepsItsMarker(t *testing.T) {
	var records []sweep.Record
	for _, variant := range []string{"wy", "auto", "global-panel"} { // two of which share a colour
		for _, p := range qrlib.Precisions() {
			for _, label := range []string{"a", "b"} {
				records = append(records, changed(record(8, string(p.Name), 1, 0), func(r *sweep.Record) { r.Variant, r.RunLabel = variant, label }))
			}
		}
	}
	table, _ := arrange("", records)
	seen := map[mark]bool{}
	for _, r := range records {
		look := table.looks[table.methodOf(r)]
		if look.shape&^hollow != marks[r.Precision].shape || seen[look] {
			t.Errorf("%s looks like %v", table.methodOf(r), look)
		}
		seen[look] = true
	}
}

func TestChartsWarnOfEmulationAndOfDifferentVariants(t *testing.T) {
	records := []sweep.Record{record(64, "auto", 2, 1e-6), record(64, "tf32", 3, 1e-4), record(64, "fast", 2, 1e-6)}
	records[0].Chosen, records[1].Chosen, records[2].Chosen = "compact-wy", "recursive", "compact-wy"
	wantCaption(t, Tradeoff(records), "Emulated on the CPU: tf32 (", true)
	wantCaption(t, Tradeoff(records), "Different variants ran: compact-wy for auto and fast; recursive for tf32.", true)
	records[1].GPU, records[1].Chosen = true, "compact-wy"
	wantCaption(t, Tradeoff(records), "Emulated", false)
	wantCaption(t, Tradeoff(records), "Different variants", false)
}

func TestCurvesFindTheirAxisAndSettings(t *testing.T) {
	for text, want := range map[string][]string{
		"4x16..64x16..64":                  {"columns n", "32", timeLabel, "square, batch=4, dense, float32, variant auto, precision auto"},
		"1..2x16..64x16..64":               {"columns n", "batch=1", "batch=2"},
		"4x100..400x8..16":                 {"rows m", "n=8", "n=16"},
		"1..8x9x7":                         {"matrices in the batch", timeLabel},
		"64x8x8 8x16x16 1x32x32":           {"time for a matrix (ms)"},
		"8x8 16x16 32x32 16x8 32x16 64x32": {"square", "m/n=2"},
	} {
		var records []sweep.Record
		for word := range strings.FieldsSeq(text) {
			shapes, err := sweep.ParseShapes(word)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range shapes {
				records = append(records, changed(record(s.N, "auto", 1, 1e-7), func(r *sweep.Record) { r.Batch, r.M = s.Batch, s.M }))
			}
		}
		wantTexts(t, TimeBySize(records), want...)
		wantTexts(t, ErrorBySize(records), "gate")
	}
	if !TimeBySize([]sweep.Record{record(8, "auto", 1, 0), record(8, "tf32", 1, 0)}).Empty() {
		t.Error("one size gave a curve")
	}
}

func TestCurvesRunInOrderOfSize(t *testing.T) {
	c, _ := newCurves("", []sweep.Record{record(32, "auto", 3, 0), competitor(16, 9), record(8, "auto", 1, 0), record(16, "auto", 2, 0)})
	lines, _ := c.trace(func(r sweep.Record) float64 { return r.MS })
	if len(lines) != 2 || !slices.Equal(lines[0].X, []float64{8, 16, 32}) || !slices.Equal(lines[0].Y, []float64{1, 2, 3}) || !slices.Equal(lines[1].Y, []float64{9}) {
		t.Errorf("got %v", lines)
	}
}

func TestALongerBarIsSlower(t *testing.T) {
	for slowest, want := range map[float64]float64{4: 0.25, 50: math.Log10(2) / 2} {
		table, _ := arrange("", []sweep.Record{record(8, "auto", 1, 0), record(8, "tf32", slowest, 0)})
		l := ladder{results: table, best: map[string]float64{}, worst: map[string]float64{}}
		l.rank()
		if fast, slow := l.share("4×8×8", 1), l.share("4×8×8", slowest); math.Abs(fast-want) > 1e-12 || slow != 1 {
			t.Errorf("times of 1 and %g have bars of %g and %g", slowest, fast, slow)
		}
	}
}

func TestRatiosKeepTheRegressionsOfAHugeComparison(t *testing.T) {
	var before, after []sweep.Record
	for n := 1; n <= 100; n++ {
		before, after = append(before, record(n, "auto", 2, 0)), append(after, record(n, "auto", 1, 0))
	}
	after[98].MS = 2.5
	f := Ratios(sweep.Compare(before, after[:99], sweep.DefaultThreshold))
	wantTexts(t, f, "4×99×99", "1.25×", "slower", "faster", "Not drawn: 1 case removed, the 27 that matter least.")
}

func TestAnyComparisonGivesAWellFormedChart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(anyRecord, 0, 4).Draw(t, "before")
		after := slices.Clone(before)
		for i := range after {
			after[i].MS, after[i].MaxMS = awkward.Draw(t, "ms"), awkward.Draw(t, "slowest")
		}
		texts(t, Ratios(sweep.Compare(before, after, sweep.DefaultThreshold)))
	})
}

func TestPagesHaveTheirSizeAndFont(t *testing.T) {
	f := TimeBySize([]sweep.Record{record(8, "auto", 1, 0), record(16, "auto", 2, 0)})
	write := func(page Page, format string) []byte {
		var file bytes.Buffer
		if err := f.On(page).Write(&file, format); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	slide := write(Slide(), "png")
	if picture, err := png.Decode(bytes.NewReader(slide)); err != nil || picture.Bounds().Dx() != 1920 || picture.Bounds().Dy() != 1080 {
		t.Errorf("the slide is not 1920×1080 (%v)", err)
	}
	if !bytes.Contains(slide, []byte("pHYs\x00\x00\x16\x25")) { // 5669 to a metre
		t.Error("the slide does not give its resolution")
	}
	page := Column()
	page.Height, page.Font, page.Bare = 2.5, "serif", true
	if !bytes.Contains(write(page, "pdf"), []byte("/MediaBox [0 0 252.00 180.00]")) {
		t.Error("the PDF is not 3.5 by 2.5 inches")
	}
	if svg := string(write(page, "svg")); !strings.Contains(svg, "scale(0.8,0.8)") || !strings.Contains(svg, "Serif") || strings.Contains(svg, "Sans") || strings.Contains(svg, f.title) {
		t.Errorf("the SVG is not bare, in 8-point serif: %s", svg)
	}
	for page, cause := range map[Page]string{
		{Width: -1}: "width", {Height: math.NaN()}: "height", {DPI: 1}: "resolution", {FontSize: 900}: "font size", {Font: "comic"}: "serif",
		{Width: 100, DPI: 2400}: "pixels", {Height: 1}: "needs a height of", {Width: 1}: "needs a width of",
	} {
		if err := f.On(page).Write(io.Discard, "png"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want %q", page, err, cause)
		}
	}
}

func TestEveryChartFitsAPageOrSaysSo(t *testing.T) {
	records, err := Recorded("ranked")
	if err != nil {
		t.Fatal(err)
	}
	schedule, err := qrlib.Describe[float32]("cpu", qrlib.Shape{Batch: 1, M: 96, N: 64}, qrlib.WithVariant(qrlib.CompactWY))
	if err != nil {
		t.Fatal(err)
	}
	figures := []*Figure{Schedule(schedule), HeatMap("", MatrixOf("", qrlib.NewBatch[float32](1, 4, 4), 0))}
	for _, chart := range Charts() {
		figures = append(figures, chart.Draw(records))
	}
	for _, f := range figures {
		for _, page := range []Page{{}, Column(), Slide(), {Width: 2.9, Height: 4}} {
			if err := f.On(page).Write(io.Discard, "svg"); err == nil {
				texts(t, f)
			} else if !errors.Is(err, ErrTooSmall) || page == (Page{}) {
				t.Errorf("%s on %v: %v", f, page, err)
			}
		}
	}
}
