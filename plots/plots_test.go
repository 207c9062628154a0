package plots

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"flag"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func record(n int, precision string, ms, residual float64) sweep.Record {
	return sweep.Record{
		Case: sweep.Case{Implementation: sweep.QRLab, DType: sweep.Float32, Batch: 4, M: n, N: n, Family: "dense", Variant: "auto", Precision: precision},
		MS:   ms, Residual: residual, Gate: true, Device: "a test",
	}
}

// texts draws the figure as SVG, which must be well formed and have only finite
// coordinates, and returns the words on it.
func texts(t rapid.TB, f *Figure) []string {
	var svg bytes.Buffer
	if err := f.Write(&svg, "svg"); err != nil {
		t.Fatal(err)
	}
	var found []string
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatalf("%s: %v", f, err)
		}
		switch token := token.(type) {
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				found = append(found, text)
			}
		case xml.StartElement:
			for _, a := range token.Attr {
				if a.Name.Local != "href" && (strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")) {
					t.Fatalf("%s: %s=%q", f, a.Name.Local, a.Value)
				}
			}
		}
	}
}

func wantTexts(t *testing.T, f *Figure, wanted ...string) {
	t.Helper()
	found := texts(t, f)
	for _, text := range wanted {
		if !slices.Contains(found, text) {
			t.Errorf("%s lacks %q: it has %q", f, text, found)
		}
	}
}

func TestLogAxisTakesZerosFailuresAndSingleValues(t *testing.T) {
	chart := func(y ...float64) *Figure { return Lines("chart", Axis{Log: true}, Axis{Log: true}, Series{Y: y}) }
	wantTexts(t, chart(0, 1e-7), "0", "1e-7")
	wantTexts(t, chart(1e-7, 1e-7), "1e-7", "2e-7")
	wantTexts(t, chart(1), "0.5", "1", "2")
	wantTexts(t, chart(1e-3, math.NaN()), "NaN", "0.001")
	wantTexts(t, chart(), "There are no data to draw.")

	s := fit(Axis{Log: true}, []float64{0, 1e-7, 1e-3, math.Inf(1)})
	if places := []float64{s.min, s.place(0), s.place(1e-7), s.place(1e-3), s.place(math.NaN()), s.max}; !slices.IsSorted(places) {
		t.Errorf("zero must lie under the values, and failures over them: %v", places)
	}
}

var awkward = rapid.SampledFrom([]float64{0, 1, 1, 2.5, 1e-7, 1e-7, -3, 5e-324, 1e-300, 1e300, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)})

var anyRecord = rapid.Custom(func(t *rapid.T) sweep.Record {
	word := rapid.SampledFrom([]string{"", "auto", "tf32", "wy", "<b>&\x00\xff\n$x$", strings.Repeat("long ", 80)})
	size := rapid.SampledFrom([]int{0, 1, 8, 8, 512, -1, math.MaxInt})
	r := record(size.Draw(t, "n"), word.Draw(t, "precision"), awkward.Draw(t, "ms"), awkward.Draw(t, "residual"))
	r.Implementation = rapid.SampledFrom([]string{sweep.QRLab, sweep.QRLab, sweep.CuSOLVER, " "}).Draw(t, "implementation")
	r.Batch, r.Variant, r.Device = size.Draw(t, "batch"), word.Draw(t, "variant"), word.Draw(t, "device")
	r.MinMS, r.Gate = awkward.Draw(t, "spread"), rapid.Bool().Draw(t, "gate")
	r.Reason = rapid.SampledFrom([]string{"", "", "", "too large"}).Draw(t, "reason")
	r.Ceilings = sweep.Ceilings{GBPerSecond: awkward.Draw(t, "bandwidth"), GFLOPS: awkward.Draw(t, "rate")}
	for range rapid.IntRange(0, 3).Draw(t, "steps") {
		r.Steps = append(r.Steps, sweep.StepTime{Kind: "panel", MS: awkward.Draw(t, "step"), Lane: size.Draw(t, "lane"), After: []int{size.Draw(t, "after")}})
	}
	return r
})

func TestAnyRecordsGiveWellFormedCharts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(anyRecord, 0, 6).Draw(t, "records")
		for _, chart := range Charts() {
			texts(t, chart.Draw(records))
		}
	})
}

func TestAnyNumbersGiveWellFormedCharts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(awkward, 0, 4)
		s := Series{X: values.Draw(t, "x"), Y: values.Draw(t, "y"), Style: Style(rapid.IntRange(0, 3).Draw(t, "style"))}
		texts(t, Lines("", Axis{Log: rapid.Bool().Draw(t, "log x")}, Axis{Log: rapid.Bool().Draw(t, "log y")}, s))
		a := &qrlib.Batch[float64]{Shape: qrlib.Shape{Batch: 1, M: len(s.X), N: 1}, Data: s.X}
		if rapid.IntRange(0, 4).Draw(t, "heat map") == 0 {
			texts(t, HeatMap("", MatrixOf("", a, 0), MatrixOf("", a, 1), MatrixOf[float32]("", nil, 0)))
		}
	})
}

func TestChartsSayWhatTheRecordsHold(t *testing.T) {
	peer := record(64, "fp32", 30, 1e-6)
	peer.Implementation = sweep.CuSOLVER
	records := []sweep.Record{record(64, "auto", 2, 1e-6), record(64, "tf32", 1.5, 1e-3), peer}
	wantTexts(t, Speedup(records), "15.0×", "cuSOLVER", "Measured on a test.")
	wantTexts(t, Errors(records), "gate", "tf32")

	var rungs []string
	for _, text := range texts(t, Ladder(records)) {
		if strings.Contains(text, " ms") && len(text) < 20 {
			rungs = append(rungs, text)
		}
	}
	if want := []string{"30.0 ms", "2.00 ms   15.0×", "1.50 ms   20.0×"}; !slices.Equal(rungs, want) {
		t.Errorf("the ladder reads %q, want %q", rungs, want)
	}

	records = append(records, record(128, "auto", 8, 1e-6))
	wantTexts(t, Tradeoff(records), "worst residual ÷ gate", "Left out, since they did not run every problem: tf32, cuSOLVER")

	records[0].Device += recordedMark
	wantTexts(t, Runtime(records[:1]), "Recorded on a test; not measured in this run.")
}

func TestAFloat64PeerStandsBesideFloat32Methods(t *testing.T) {
	peer := record(64, "fp64", 30, 1e-15)
	peer.Implementation, peer.DType = sweep.Gonum, sweep.Float64
	records := []sweep.Record{record(64, "auto", 2, 1e-6), peer}
	wantTexts(t, Ladder(records), "gonum in float64", "2.00 ms   15.0×")
	wantTexts(t, Tradeoff(records), "gonum in float64", "qrlab")
}

func TestTimelineOverlapsLanes(t *testing.T) {
	r := record(64, "auto", 1, 0)
	r.Steps = []sweep.StepTime{{Kind: "panel", MS: 1}, {Kind: "update", MS: 4, Lane: 1, After: []int{0}}, {Kind: "panel", MS: 2}, {Kind: "panel", MS: 1, After: []int{1}}}
	wantTexts(t, Timeline([]sweep.Record{r}), "6.00 ms")
}

func TestScheduleAndDiagram(t *testing.T) {
	s, err := qrlib.Describe[float32]("cpu", qrlib.Shape{Batch: 1, M: 96, N: 64}, qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(32))
	if err != nil {
		t.Fatal(err)
	}
	wantTexts(t, Schedule(s), "1 panel", "2 build-t", "3 update", "4 panel")
	wantTexts(t, Diagram("bits", nil, Box{Rows: qrlib.Range{Hi: 1}, Columns: qrlib.Range{Hi: 2}, Group: "sign", Text: "1"}), "sign", "1")
	if !Schedule(nil).Empty() || !Diagram("", nil, Box{}).Empty() {
		t.Error("nothing must give an empty figure")
	}
}

func TestGraphAndSnapshots(t *testing.T) {
	box := func(row int, text string) Box {
		return Box{Rows: qrlib.Range{Lo: row, Hi: row + 1}, Columns: qrlib.Range{Hi: 1}, Group: "step", Text: text}
	}
	wantTexts(t, Graph("", nil, []Box{box(0, "first"), {}, box(3, "second")}, []Edge{{0, 2}, {0, 1}, {-1, 9}}), "step", "first", "second")

	cell := func(i, j int) (string, string) { return when(i == j, "diagonal"), string(rune('a' + 3*i + j)) }
	wantTexts(t, Snapshots("", nil, SnapshotOf("before", 2, 3, cell)), "before", "diagonal", "a", "f")
	if !Snapshots("", nil, SnapshotOf("", -1, -1, cell)).Empty() {
		t.Error("no cells must give an empty figure")
	}
	wide := SnapshotOf("", 1, 1000, cell)
	if corners, _ := flowSnapshots([]Snapshot{wide, wide}, pageWidth); wide.size().X > pageWidth || corners[1].X != 0 || corners[1].Y <= 0 {
		t.Errorf("two snapshots of width %v lie at %v", wide.size().X, corners)
	}
}

func TestSaveWritesEachFormat(t *testing.T) {
	f, folder := Runtime([]sweep.Record{record(64, "auto", 2, 0)}), t.TempDir()
	for name, start := range map[string]string{"a.png": "\x89PNG", "a.SVG": "<?xml", "a.pdf": "%PDF"} {
		if err := f.Save(filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(filepath.Join(folder, name))
		if !bytes.HasPrefix(data, []byte(start)) {
			t.Errorf("%s does not start with %q", name, start)
		}
		if picture, err := png.Decode(bytes.NewReader(data)); err == nil && picture.Bounds().Dx() != int(pageWidth.Dots(pictureDPI)) {
			t.Errorf("%s is %v", name, picture.Bounds())
		}
	}
	if err := f.Save(filepath.Join(folder, "a.gif")); err == nil || !strings.Contains(err.Error(), "choose png, svg or pdf") {
		t.Errorf("saving a GIF gave %v", err)
	}
}

func TestTextStaysTextInTables(t *testing.T) {
	r := record(8, "auto", 1.25, 0)
	r.Family, r.Device, r.Variant = "=1+1", "<script>", "<img src=x>"
	table := Results([]sweep.Record{r})
	if page := table.HTML(); strings.Contains(page, "<script") || strings.Contains(page, "<img") || !strings.Contains(page, "&lt;img src=x&gt;") {
		t.Errorf("markup got through: %s", page)
	}
	table.Add(" @sum", -2.123456, "a,\"b\"\nc", "", "", "", "", "")
	var text bytes.Buffer
	if err := table.WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil || rows[1][1] != "'=1+1" || !slices.Equal(rows[2][:3], []string{"' @sum", "-2.123456", "a,\"b\"\nc"}) {
		t.Errorf("the CSV reads back as %q (%v)", rows, err)
	}
}

func TestRecordingsComeFromAGPUAndSaySo(t *testing.T) {
	for _, name := range Recordings() {
		records, err := Recorded(name)
		if err != nil || len(records) == 0 {
			t.Fatalf("%s: %d records, %v", name, len(records), err)
		}
		for _, r := range records {
			if !r.GPU || !strings.HasPrefix(r.Device, "NVIDIA") {
				t.Errorf("%s: %s is from %q", name, r.Case, r.Device)
			}
		}
		if caption := Runtime(records).String(); !strings.Contains(caption, "Recorded on NVIDIA") {
			t.Errorf("%s: the chart is captioned %q", name, caption)
		}
	}
	if _, err := Recorded("../doc"); err == nil {
		t.Error("an unknown name must be an error")
	}
}

// A small matrix has no products, so all its precisions land on one point.
func TestCoincidingPointsKeepEveryName(t *testing.T) {
	var records []sweep.Record
	for _, p := range qrlib.Precisions() {
		records = append(records, record(32, string(p.Name), 0.01, 3e-7))
	}
	words := strings.Split(strings.Join(texts(t, Tradeoff(records)), ", "), ", ")
	for _, r := range records {
		if !slices.Contains(words, r.Precision) {
			t.Errorf("%s is not among %q", r.Precision, words)
		}
	}
}
