package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/experimental"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

func shapes(sizes ...[3]int) []qrlib.Shape {
	var all []qrlib.Shape
	for _, s := range sizes {
		all = append(all, qrlib.Shape{Batch: s[0], M: s[1], N: s[2]})
	}
	return all
}

func quick(device *qrlib.Device) Config { return Config{Device: device, Budget: time.Microsecond} }

func mustRun(t *testing.T, cases []Case, config Config) []Record {
	t.Helper()
	records, err := Run(t.Context(), cases, config)
	if err != nil || len(records) != len(cases) {
		t.Fatalf("%d records of %d cases, %v", len(records), len(cases), err)
	}
	return records
}

func gpu(t testing.TB) *qrlib.Device {
	t.Helper()
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	return device
}

func TestEachImplementationIsTimedAndChecked(t *testing.T) {
	for _, name := range []string{QRLab, Gonum, OpenBLAS} {
		t.Run(name, func(t *testing.T) {
			if _, err := openBLASVersion(); name == OpenBLAS && err != nil {
				t.Skip(err)
			}
			testImplementation(t, qrlib.CPU(), name)
		})
	}
	for _, name := range []string{QRLab, CuSOLVER, CuBLAS} {
		t.Run("GPU "+name, func(t *testing.T) {
			device := gpu(t)
			if name != QRLab && gputest.Simulated() {
				t.Skip("the simulator has no peers")
			}
			testImplementation(t, device, name)
		})
	}
}

func testImplementation(t *testing.T, device *qrlib.Device, name string) {
	grid := Grid{Shapes: shapes([3]int{3, 14, 9}, [3]int{3, 9, 14}), Ops: []string{OpFactor, OpQR}, DTypes: []string{Float32, Float64}, Peers: PeersOf(device), Filter: name}
	config := quick(device)
	config.HostToHost, config.Profile = true, true
	if len(grid.Cases()) < 4 {
		t.Fatalf("only %d cases", len(grid.Cases()))
	}
	for _, r := range mustRun(t, grid.Cases(), config) {
		if !r.Ran() || !r.Promise || r.Failed() || !(r.Residual > 0 && r.MinMS > 0 && r.MinMS <= r.MS && r.MS <= r.MaxMS) || r.Device != device.Name() || len(r.Libraries) == 0 {
			t.Errorf("got %#v", r)
		}
		if ours := name == QRLab; ours != (r.HostMS > 0) || ours != (r.Chosen != "") || ours != (len(r.Steps) > 0) {
			t.Errorf("the extras of %#v", r)
		}
		if name == QRLab && device.IsGPU() && r.Inputs != 50 {
			t.Errorf("%v had %d inputs", r.Case, r.Inputs)
		}
	}
}

func TestWrongFactorsAreRecordedAsFailed(t *testing.T) {
	config := quick(qrlib.CPU())
	config.Options = []qrlib.Option{experimental.WithPanelFunc(func(p experimental.Panel[float32]) { clear(p.Tau) })}
	for _, r := range mustRun(t, Grid{Shapes: shapes([3]int{2, 20, 10}), Ops: []string{OpFactor, OpQR}}.Cases(), config) {
		if !r.Ran() || r.Gate || r.Promise || !r.Failed() {
			t.Errorf("got %#v", r)
		}
	}
}

func TestCeilingsGiveAFloor(t *testing.T) {
	for _, device := range qrlib.Devices() {
		if device.IsGPU() && gputest.Simulated() {
			continue // its product would take minutes
		}
		config := quick(device)
		config.Ceilings = true
		if r := mustRun(t, []Case{{Batch: 2, M: 9, N: 9}}, config)[0]; !(r.FloorMS() > 0) {
			t.Errorf("%v: got %#v", device, r)
		}
	}
}

func TestInputCounts(t *testing.T) {
	var got []int
	for _, c := range denseRankedRows() {
		got = append(got, c.inputCount())
	}
	if want := []int{50, 50, 13, 1, 1, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRepeatsFollowTheBudget(t *testing.T) {
	calls := 0
	pass := func() (time.Duration, error) { calls++; return time.Duration(calls), nil }
	if times, err := repeat(t.Context(), time.Hour, nil, pass); err != nil || len(times) != maxRepeats || median(times) != 51 {
		t.Errorf("a quick case: %d repeats, %v", len(times), err)
	}
	if times, err := repeat(t.Context(), time.Second, []time.Duration{time.Minute}, pass); err != nil || len(times) != 1 {
		t.Errorf("a slow case: %d repeats, %v", len(times), err)
	}
}

func TestCasesThatCannotRunHaveReasons(t *testing.T) {
	cases := []Case{
		{Variant: "register-panel"}, {Implementation: CuSOLVER}, {Implementation: Gonum},
		{Variant: "two-level", Width: 8, InnerWidth: 16}, {Batch: 1 << 40},
	}
	for i := range cases {
		cases[i].Batch, cases[i].M, cases[i].N = max(cases[i].Batch, 1), 9, 9
	}
	causes := []string{"no CPU form", "does not run on", "no float32", "inner width", "too large"}
	for i, r := range mustRun(t, cases, quick(qrlib.CPU())) {
		if !strings.Contains(r.Reason, causes[i]) || r.Gate || r.Failed() || r.MS >= 0 {
			t.Errorf("got %#v, want %q", r, causes[i])
		}
	}
}

func TestMisspeltCasesStopTheSweepBeforeItStarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.jsonl")
	for _, c := range []Case{{Variant: "fats"}, {Precision: "fp8"}, {Family: "x"}, {Op: "lu"}, {DType: "int"}, {Implementation: "mkl"}, {Width: 999}, {Threads: -1}, {DType: Float64, Precision: "tf32"}, {M: -9}} {
		c.Batch, c.M, c.N = 1, c.M+4, 4
		if _, err := Run(t.Context(), []Case{{Batch: 1, M: 2, N: 2}, c}, Config{Output: path}); !errors.Is(err, qrlib.ErrOption) {
			t.Errorf("%#v: got %v", c, err)
		}
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a results file was made")
	}
}

func TestAnInterruptedSweepResumes(t *testing.T) {
	cases := Grid{Shapes: shapes([3]int{1, 5, 5}, [3]int{1, 6, 6}, [3]int{1, 7, 7}), Variants: []qrlib.Variant{qrlib.Unblocked, qrlib.WholeShared}}.Cases()
	config := quick(qrlib.CPU())
	config.Output = filepath.Join(t.TempDir(), "results.jsonl")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := config
	interrupted.Progress = func(_ string, done, _ int) {
		if done == 3 {
			cancel()
		}
	}
	before, err := Run(ctx, cases, interrupted)
	if !errors.Is(err, context.Canceled) || len(before) != 3 {
		t.Fatalf("%d records, %v", len(before), err)
	}
	whole, err := os.ReadFile(config.Output)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"whole": string(whole), "torn": string(whole) + `{"version":1,"steps":[{"after":[1]`, "no final newline": strings.TrimSpace(string(whole)),
	} {
		if err := os.WriteFile(config.Output, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		mustRun(t, cases, config)
		after := mustRun(t, cases, config)
		kept, err := ReadFile(config.Output)
		if err != nil || len(kept) != len(cases) || !same(kept[:3], before) || after[0].MS != before[0].MS || after[4].MS != kept[4].MS {
			t.Errorf("%s: the file has %d records, %v", name, len(kept), err)
		}
	}
	config.Again = true
	mustRun(t, cases[:1], config)
	if kept, _ := ReadFile(config.Output); len(kept) != len(cases)+1 {
		t.Errorf("timing again left %d records", len(kept))
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	config := quick(qrlib.CPU())
	config.Output = filepath.Join(t.TempDir(), "precious")
	for _, text := range []string{"notes\n", `{"name": "unfinished`, "[1, 2]", `[{"version":1}]`, "{\n  \"version\": 1\n}\n"} {
		if err := os.WriteFile(config.Output, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Run(t.Context(), []Case{{Batch: 1, M: 2, N: 2}}, config)
		if after, _ := os.ReadFile(config.Output); err == nil || string(after) != text {
			t.Errorf("%q became %q, with error %v", text, after, err)
		}
	}
}

func TestGridSpansEachCombinationOnce(t *testing.T) {
	cases := Grid{
		Shapes: shapes([3]int{1, 8, 8}, [3]int{2, 9, 4}, [3]int{1, 8, 8}), Families: []matgen.Family{matgen.Ones, matgen.Band},
		DTypes: []string{Float32, Float64}, Precisions: []qrlib.Precision{qrlib.TF32, qrlib.FP16}, Widths: []int{4, 8, 16}, Peers: PeersOf(qrlib.CPU()),
	}.Cases()
	// For each input: 2×3 of ours in float32 and 3 in float64, 2 of OpenBLAS, 1 of gonum.
	if len(cases) != 4*12 {
		t.Errorf("got %d cases", len(cases))
	}
	var dealt []Case
	for index := range 5 {
		dealt = append(dealt, Shard(cases, index, 5)...)
	}
	if len(dealt) != len(cases) || len(distinct(dealt)) != len(cases) || Shard(cases, 0, 0) != nil {
		t.Errorf("the shards hold %d cases", len(dealt))
	}
}

func TestOverGaussianComparesLikeWithLike(t *testing.T) {
	record := func(n int, family string, cond, ms float64) Record {
		return Record{Case: Case{Batch: 1, M: n, N: n, Family: family, Cond: cond}, MS: ms}
	}
	records := []Record{record(8, "dense", 0, 2), record(8, "dense", 2, 3), record(8, "ones", 0, 7), record(9, "ones", 0, 7)}
	for i, want := range []float64{0, 1.5, 3.5, 0} {
		if got, found := OverGaussian(records, records[i]); got != want || found != (want > 0) {
			t.Errorf("%v: got %g, %t, want %g", records[i].Case, got, found, want)
		}
	}
}

func TestEachInputOfAPassHasItsRepeatedMatrix(t *testing.T) {
	const inputs = 3
	c := Case{Batch: 2, M: 4, N: 8, Family: "onerepeated"}
	buffer, err := qrlib.NewBuffer[float32](qrlib.CPU(), qrlib.Shape{Batch: inputs * c.Batch, M: c.M, N: c.N})
	if err != nil {
		t.Fatal(err)
	}
	a := qrlib.NewBatch[float32](inputs*c.Batch, c.M, c.N)
	if err := errors.Join(matgen.Fill(t.Context(), buffer, c.spec(), c.laterSpecs(inputs)...), buffer.DownloadTo(a), buffer.Close()); err != nil {
		t.Fatal(err)
	}
	for i := range a.Batch {
		if repeated := a.At(i, 0, 0) == a.At(i, 0, 1); repeated != (i%c.Batch == 0) {
			t.Errorf("matrix %d: repeated is %t", i, repeated)
		}
	}
}

func TestSuitesAndFilters(t *testing.T) {
	for _, test := range []struct {
		suite, filter string
		want          int
	}{
		{"ranked", "", 12}, {"shapes", "", 28}, {"cliffs", "", 63}, {"cpu", "threads=1", 14}, {"ladder", "", 7 * len(qrlib.Variants())},
		{"ranked", "512", 4}, {"ranked", "640x512x512 mixed,rankdef", 2}, {"ranked", "32", 1}, {"ranked", "cond=2.0 batch=60", 2},
		{"shapes", "512×32 QR", 1}, {"ranked", "rank", 0},
		{"hard", "", 5 * 26}, {"hard", "randsvd cond=6", 5}, {"hard", "dense cond=0", 5},
	} {
		grid, err := Suite(test.suite)
		if grid.Filter = test.filter; err != nil || len(grid.Cases()) != test.want {
			t.Errorf("%v: got %d cases, %v", test, len(grid.Cases()), err)
		}
	}
	if _, err := Suite("all"); !errors.Is(err, qrlib.ErrOption) {
		t.Errorf("an unknown suite: got %v", err)
	}
}
