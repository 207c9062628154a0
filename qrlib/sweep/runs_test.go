package sweep

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func TestRangesOfShapes(t *testing.T) {
	for text, want := range map[string][]qrlib.Shape{
		"3X7×5":           shapes([3]int{3, 7, 5}),
		"8x16..70x16..70": shapes([3]int{8, 16, 16}, [3]int{8, 32, 32}, [3]int{8, 64, 64}),
		"10..30+10x4":     shapes([3]int{1, 10, 4}, [3]int{1, 20, 4}, [3]int{1, 30, 4}),
		"1..3*1.3x2x2":    shapes([3]int{1, 2, 2}, [3]int{2, 2, 2}, [3]int{3, 2, 2}),
		"2..4x2..4*2":     shapes([3]int{1, 2, 2}, [3]int{1, 2, 4}, [3]int{1, 4, 2}, [3]int{1, 4, 4}),
	} {
		if got, err := ParseShapes(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"": "BxMxN", "0..8x2": "BxMxN", "4..x2": "BxMxN", "1x1x1x1": "BxMxN", strings.Repeat("9", 400) + "x1": "BxMxN",
		"8..4x2": "backwards", "1..8+0x2": "advance", "1..8*1x2": "advance", "1..999999999+1x2": "more than", "1..200+1x1..100+1": "more than",
	} {
		if _, err := ParseShapes(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}

func TestLabelledRunsShareAFile(t *testing.T) {
	config, reused := quick(qrlib.CPU()), 0
	config.Output, config.Reused = filepath.Join(t.TempDir(), "results.jsonl"), func(Record) { reused++ }
	for _, config.Label = range []string{"", "after", "after", ""} {
		mustRun(t, []Case{{Batch: 1, M: 4, N: 4}}, config)
	}
	records, err := ReadFile(config.Output)
	if err != nil || len(Merge(records)) != 2 || reused != 2 {
		t.Fatalf("%d records, %d reused, %v", len(records), reused, err)
	}
	if got := Filter(records, "1x4x4 label=after"); len(got) != 1 || got[0].RunLabel != "after" {
		t.Errorf("the filter kept %v", got)
	}
}

// The file was written by the released command, on the device that it names.
func TestAReleasedSweepResumes(t *testing.T) {
	const released = "testdata/released.jsonl"
	records, err := ReadFile(released)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(released)
	var written bytes.Buffer
	if err := Write(&written, Merge(records, records)); err != nil || written.String() != string(text) {
		t.Errorf("merging changed the file to %s, %v", &written, err)
	}
	config, reused := quick(qrlib.CPU()), 0
	config.Output, config.Reused = filepath.Join(t.TempDir(), "results.jsonl"), func(Record) { reused++ }
	if err := os.WriteFile(config.Output, bytes.ReplaceAll(text, []byte(records[0].Device), []byte(qrlib.CPU().Name())), 0o600); err != nil {
		t.Fatal(err)
	}
	grid := Grid{Shapes: shapes([3]int{2, 8, 8}, [3]int{2, 9, 9}), Precisions: []qrlib.Precision{qrlib.Auto, qrlib.TF32}, Peers: []string{Gonum}}
	if got := mustRun(t, grid.Cases(), config); reused != 3 || got[0].MS != records[0].MS {
		t.Errorf("%d of 3 records were reused", reused)
	}
}

func TestARecordWithoutErrorsIsNotAFailure(t *testing.T) {
	const head = `{"version":1,"implementation":"qrlab","precision":"auto","m":8,"n":8,"ms":1`
	records, err := Read(strings.NewReader(head + "}\n" + head + `,"residual":"NaN"}` + "\n" + head + `,"residual":1e-7}`))
	var text bytes.Buffer
	if err != nil || Write(&text, records) != nil {
		t.Fatal(err)
	}
	again, _ := Read(&text)
	for _, r := range [][]Record{records, again} {
		if r[0].Checked() || r[0].Failed() || !r[1].Checked() || r[1].Gate || !r[1].Failed() || !r[2].Gate {
			t.Errorf("got %#v", r)
		}
	}
}

func TestReadCSV(t *testing.T) {
	got, err := ReadCSV(strings.NewReader(byteOrderMark+"N, ms ,notes,residual\r\n64,0.5,x,\r\n,,,\r\n128, 2,,1e-7\r\n256,9,,0.5\r\n"), "torch")
	want := Case{Implementation: "torch", Op: OpFactor, DType: Float32, Batch: 1, M: 64, N: 64, Family: "dense"}
	if err != nil || len(got) != 3 || got[0].Case != want || got[0].MS != 0.5 || got[0].Checked() || !got[1].Gate || got[2].Gate {
		t.Errorf("got %#v, %v", got, err)
	}
	got, err = ReadCSV(strings.NewReader("implementation,shape,ms\ncuSOLVER,4x9x7,1\n"), "other")
	if want := (Case{Implementation: CuSOLVER, Batch: 4, M: 9, N: 7}).withDefaults(); err != nil || got[0].Case != want {
		t.Errorf("got %#v, %v", got, err)
	}
	for text, cause := range map[string]string{
		"": "name the columns", "64,0.5\n": "name the columns", "n;ms\n": "name the columns", "n,ms,MS\n": "two columns",
		"n,ms\n8,1\n9,fast\n": `line 3: cannot read "fast" as ms`, "n,ms\n8,\n": "reason", "n,ms\n8,-1\n": "positive", "n,ms\n8,NaN\n": "positive",
		"n,ms\n0,1\n": "not a shape", "n,ms\n8\n": "line 2", "shape,ms\n2..8x2,1\n": "one shape", "n,ms,dtype\n8,1,half\n": "float64",
	} {
		if _, err := ReadCSV(strings.NewReader(text), "x"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAnExportedCSVReadsBack(t *testing.T) {
	want := fixtureRecords()
	want[0].RunLabel, want[0].Steps, want[0].Libraries, want[0].Ceilings = "-O3", nil, nil, Ceilings{}
	var text bytes.Buffer
	if err := WriteCSV(&text, want); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadCSV(&text, ""); err != nil || !same(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func timing(least, median, most float64) Record {
	return Record{Case: Case{Batch: 1, M: 8, N: 8}.withDefaults(), MinMS: least, MS: median, MaxMS: most, Residual: 1e-7, Gate: true, Promise: true}
}

func TestCompareTellsAChangeFromNoise(t *testing.T) {
	steady, slow, interrupted := timing(0.99, 1, 1.01), timing(1.29, 1.3, 1.31), timing(0.99, 1, 50)
	with := func(r Record, change func(*Record)) Record { change(&r); return r }
	missing := with(steady, func(r *Record) { r.Reason = "out of memory" })
	peer := func(r *Record) { r.Implementation = Gonum }
	for name, test := range map[string]struct {
		before, after []Record
		want          Verdict
		regressed     bool
	}{
		"under the threshold":           {[]Record{steady}, []Record{timing(1.03, 1.04, 1.05)}, Unchanged, false},
		"slower":                        {[]Record{steady}, []Record{slow}, Slower, true},
		"faster":                        {[]Record{slow}, []Record{steady}, Faster, false},
		"a wide spread":                 {[]Record{steady}, []Record{timing(0.99, 1.3, 2)}, Noise, false},
		"one interrupted pass on a GPU": {[]Record{with(interrupted, func(r *Record) { r.GPU = true })}, []Record{slow}, Slower, true},
		"a busy CPU":                    {[]Record{interrupted}, []Record{slow}, Noise, false},
		"a busy CPU, three times":       {[]Record{interrupted, interrupted, interrupted}, []Record{slow}, Slower, true},
		"twice the time on a busy CPU":  {[]Record{interrupted}, []Record{timing(1.9, 2, 50)}, Slower, true},
		"no spread":                     {[]Record{timing(0, 1, 0)}, []Record{timing(0, 1.1, 0)}, Slower, true},
		"runs that wander":              {[]Record{steady, slow, steady}, []Record{slow}, Noise, false},
		"an earlier commit":             {[]Record{with(slow, func(r *Record) { r.Commit = "a" }), steady}, []Record{slow}, Slower, true},
		"another device":                {[]Record{with(slow, func(r *Record) { r.Device = "b" })}, []Record{steady}, Faster, false},
		"a slower peer":                 {[]Record{with(steady, peer)}, []Record{with(slow, peer)}, Slower, false},
		"faster but inaccurate":         {[]Record{slow}, []Record{with(steady, func(r *Record) { r.Promise = false })}, Broken, true},
		"cannot run":                    {[]Record{steady}, []Record{missing}, Broken, true},
		"ran on a second try":           {[]Record{steady}, []Record{missing, steady}, Unchanged, false},
		"added":                         {nil, []Record{steady}, Added, false},
		"removed":                       {[]Record{steady}, nil, Removed, false},
		"never ran":                     {[]Record{missing}, []Record{missing}, NotRun, false},
	} {
		if got := Compare(test.before, test.after, DefaultThreshold).Changes; len(got) != 1 || got[0].Verdict != test.want || got[0].Regressed() != test.regressed {
			t.Errorf("%s: got %#v", name, got)
		}
	}
	other := with(steady, func(r *Record) { r.Device = "b" })
	two := Compare([]Record{steady, other}, []Record{other, with(steady, func(r *Record) { r.MS = 4 })}, DefaultThreshold)
	if len(two.Changes) != 2 || math.Abs(two.MeanRatio()-2) > 1e-12 {
		t.Errorf("two devices gave %#v", two)
	}
}
