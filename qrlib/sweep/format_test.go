package sweep

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// fixture is frozen, with invented figures: every later qrlab must read it.
const fixture = "testdata/version1.jsonl"

func fixtureRecords() []Record {
	nan := math.NaN()
	return []Record{{
		Version: 1,
		Case: Case{
			Implementation: "qrlab", Op: "factor", DType: "float32", Batch: 4, M: 96, N: 64, Family: "mixed", Cond: 2, Seed: 7,
			Precision: "tf32", Variant: "two-level", Builder: "recurrence", Width: 32, InnerWidth: 8, Threads: 2,
		},
		Chosen: "two-level", MS: 0.5, MinMS: 0.25, MaxMS: 1, Repeats: 9, Inputs: 50, HostMS: 2, WorkspaceBytes: 4096,
		Residual: 1e-4, ColumnResidual: math.Inf(1), Orthogonality: nan, Gate: true, Ceilings: Ceilings{100, 1000},
		Steps:  []StepTime{{Kind: "update", Method: "compact", Label: "update compact 0:32 columns 32:64", MS: 0.125, Flops: 64, Bytes: 32, Lane: 1, After: []int{0}}},
		Device: "Example GPU", GPU: true, Libraries: map[string]string{"NVRTC": "13.0"}, Commit: "0123456789ab",
		Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	}, {
		Version: 1,
		Case:    Case{Implementation: "openblas", Op: "qr", DType: "float64", Batch: 1, M: 8, N: 8, Family: "dense", Precision: "fp64"},
		Reason:  "OpenBLAS was not found", MS: nan, Residual: nan, ColumnResidual: nan, Orthogonality: nan, Device: "Example CPU",
	}}
}

func fixtureText(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// same compares every field, taking NaN for equal to itself.
func same(a, b []Record) bool {
	return slices.EqualFunc(a, b, func(x, y Record) bool { return fmt.Sprintf("%#v", x) == fmt.Sprintf("%#v", y) })
}

func TestVersionOneStaysReadable(t *testing.T) {
	got, err := ReadFile(fixture)
	if err != nil || !same(got, fixtureRecords()) {
		t.Fatalf("got %#v, %v", got, err)
	}
	var written bytes.Buffer
	if err := Write(&written, got); err != nil || written.String() != fixtureText(t) {
		t.Errorf("wrote %s, %v", &written, err)
	}
}

func TestReadTakesOrdinaryVariations(t *testing.T) {
	text := fixtureText(t)
	for name, variation := range map[string]string{
		"CRLF and a byte-order mark": byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines":                "\n" + strings.ReplaceAll(text, "\n", "\n \n"),
		"no final newline":           strings.TrimSpace(text),
		"a field from the future":    strings.ReplaceAll(text, `"op"`, `"watts":[1],"op"`),
		"an array":                   "[\n" + strings.Replace(text, "\n", ",\n", 1) + "]\n",
	} {
		if got, err := Read(strings.NewReader(variation)); err != nil || !same(got, fixtureRecords()) {
			t.Errorf("%s: got %d records, %v", name, len(got), err)
		}
	}
}

func TestATornLastLineLosesNothingElse(t *testing.T) {
	text := fixtureText(t)
	first := strings.IndexByte(text, '\n')
	for cut := range len(text) - 1 {
		want := fixtureRecords()[:1]
		if cut < first {
			want = nil
		}
		if got, err := Read(strings.NewReader(text[:cut])); err != nil || !same(got, want) {
			t.Fatalf("cut at %d: got %d records, %v", cut, len(got), err)
		}
	}
}

func TestReadNamesTheDamage(t *testing.T) {
	text := fixtureText(t)
	for damaged, cause := range map[string]string{
		text[:40] + "\n" + text:                              "line 1 is cut short",
		text + "a,b,c\n":                                     "line 3: not a record",
		text + `{"name":"x"}`:                                "line 3: not a record: it has no version",
		`{"version":2,"ms":[1]}`:                             "format version 2",
		strings.Replace(text, `"ms":0.5`, `"ms":"fast"`, 1):  `"fast" is not a number`,
		strings.Replace(text, `"batch":1`, `"batch":1.5`, 1): "line 2",
		`[{"version":1}] [{"version":1}]`:                    "text follows",
	} {
		if _, err := Read(strings.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if got, err := Read(strings.NewReader(`{"version":1,"ms":1}`)); err != nil || !math.IsNaN(got[0].Residual) {
		t.Errorf("a missing residual reads as %v, %v", got, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixtureText(f))
	f.Add(`[{"version":1,"ms":"-Inf"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		records, _ := Read(strings.NewReader(text))
		var lines, table bytes.Buffer
		if err := WriteCSV(&table, records); err != nil {
			t.Fatal(err)
		}
		if Write(&lines, records) != nil {
			return // such as a time zone that cannot be written
		}
		if again, err := Read(&lines); err != nil || len(again) != len(records) {
			t.Fatalf("%d records came back as %d, %v", len(records), len(again), err)
		}
	})
}

func TestMergeKeepsTheLatestThatRan(t *testing.T) {
	record := func(n int, device string, ms float64, reason string) Record {
		return Record{Case: Case{N: n}, Device: device, MS: ms, Reason: reason}
	}
	got := Merge(
		[]Record{record(1, "a", 1, ""), record(2, "a", 2, ""), record(3, "a", 0, "out of memory")},
		[]Record{record(3, "a", 3, ""), record(2, "a", 0, "out of memory"), record(1, "b", 4, ""), record(1, "a", 5, "")})
	if want := []Record{record(1, "a", 5, ""), record(2, "a", 2, ""), record(3, "a", 3, ""), record(1, "b", 4, "")}; !same(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	records := fixtureRecords()
	r := &records[1]
	r.Family, r.Device, r.Reason, r.Commit, r.Variant, r.Chosen = "=1+1", " @SUM(A1)", "a, \"b\"\nc", "-2", "+x", "\tx"
	var text bytes.Buffer
	if err := WriteCSV(&text, records); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatal(rows, err)
	}
	for row, cells := range map[int]map[string]string{
		1: {"ms": "0.5", "residual": "0.0001", "column_residual": "Inf", "orthogonality": "NaN", "libraries": "NVRTC 13.0", "gate": "true"},
		2: {"family": "'=1+1", "device": "' @SUM(A1)", "reason": r.Reason, "commit": "'-2", "variant": "'+x", "chosen": "'\tx", "ms": "", "gate": ""},
	} {
		for name, want := range cells {
			if got := rows[row][slices.Index(rows[0], name)]; got != want {
				t.Errorf("row %d, %s: got %q, want %q", row, name, got, want)
			}
		}
	}
}

func TestDerivedFigures(t *testing.T) {
	record := func(name string, n int, ms float64) Record {
		return Record{Case: Case{Implementation: name, Batch: 10, M: n, N: n}.withDefaults(), MS: ms}
	}
	ours, missing := record(QRLab, 30, 2), record(CuBLAS, 30, 1)
	missing.Reason = "missing"
	records := []Record{ours, record(CuSOLVER, 30, 8), record(CuBLAS, 30, 6), missing, record(CuBLAS, 31, 1), record(QRLab, 29, 3), record(QRLab, 31, 2.5)}
	speedUp, _ := SpeedUp(records, ours)
	cliff, _ := Cliff(records, ours)
	ours.Ceilings = Ceilings{GBPerSecond: 1, GFLOPS: 1}
	for name, pair := range map[string][2]float64{
		"speed-up": {speedUp, 3}, "cliff": {cliff, 1.5}, "mean": {GeometricMean(records[:2]), 4},
		"square flops": {ours.Flops(), 10 * 4 * 27000 / 3}, "bytes": {ours.Bytes(), 10 * 4 * 1830}, "floor": {ours.FloorMS(), 0.36},
		"tall flops with Q": {Case{Op: OpQR, Batch: 1, M: 100, N: 3}.Flops(), 2 * (1800 - 18)},
	} {
		if !(math.Abs(pair[0]-pair[1]) <= 1e-12*pair[1]) {
			t.Errorf("%s: got %g, want %g", name, pair[0], pair[1])
		}
	}
	if _, found := Cliff(records, records[6]); found || !math.IsNaN(GeometricMean(records)) {
		t.Error("a figure was made from missing records")
	}
}
