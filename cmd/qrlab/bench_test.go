package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// onCPU completes a command line that times things, so that it does so briefly.
func onCPU(line string, more ...string) []string {
	return append(strings.Fields(line+" --device cpu --budget 1us"), more...)
}

func requireWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

func TestBenchPrintsTheFixedJSONFields(t *testing.T) {
	rows := decodeOutput[[]map[string]any](t, onCPU("bench --shape 2x9x7 --precision auto,tf32 --op factor,qr --peers=gonum,cusolver")...)
	if len(rows) != 6 {
		t.Fatalf("got %d rows, want four of ours and two of gonum's", len(rows))
	}
	for _, row := range rows {
		for _, name := range strings.Fields("implementation op dtype batch m n family precision ms residual orthogonality") {
			if row[name] == nil {
				t.Errorf("no %s in %v", name, row)
			}
		}
	}
}

func TestAPairOfModesReachesRecordsAndCharts(t *testing.T) {
	results := scratchPath(t, "pairs.jsonl")
	got := succeed(t, append(onCPU("bench --shape 2x40x40 --precision tf32:fp16,fp16:fp16"), "-o", results)...)
	requireWords(t, got.stdout, "qrlab tf32:fp16 ", "qrlab fp16 ")
	if records, err := sweep.ReadFile(results); err != nil || len(records) != 2 || records[0].Precision != "tf32:fp16" {
		t.Errorf("got %v, %v", records, err)
	}
	succeed(t, "plot", results, "-o", t.TempDir(), "--filter", "tf32:fp16")
	refuse(t, exitUsage, `"auto" is not a mode of one product`, onCPU("bench --shape 2x2 --precision auto:fp16")...)
}

func TestBenchSetsInputsBesideGaussianOnes(t *testing.T) {
	got := succeed(t, onCPU("bench --shape 2x20x12 --family dense,kernel,onerepeated")...)
	requireWords(t, got.stdout, "over Gaussian", "slowest inputs", "kernel 0")
}

func TestBenchPrintsItsLabel(t *testing.T) {
	requireWords(t, succeed(t, onCPU("bench --shape 2x9x7 --label before")...).stdout, ", label before")
	if got := succeed(t, onCPU("bench --shape 2x9x7")...).stdout; strings.Contains(got, "label") {
		t.Errorf("a run without a label prints:\n%s", got)
	}
}

func TestBenchSaysWhichOperationsHaveNoProfile(t *testing.T) {
	requireWords(t, succeed(t, onCPU("bench --shape 2x9x7 --op qr,solve --steps")...).stderr, "the steps of solve are not timed")
	if got := succeed(t, onCPU("bench --shape 2x9x7 --op qr,solve-plan --steps")...).stderr; strings.Contains(got, "not timed") {
		t.Errorf("operations with a profile print:\n%s", got)
	}
}

func TestBenchPrintsTablesAndReasons(t *testing.T) {
	path := scratchPath(t, "bench.jsonl")
	args := append(onCPU("bench --shape 19x19,20×20 --shape 1x21x21 --dtype float64 --variant compact-wy,shared-panel --peers=gonum --profile"), "-o", path)
	got := succeed(t, args...)
	requireWords(t, got.stdout, "1×20×20", "compact-wy auto", "vs peers", "cliff", "host ms", "geometric means", "× gonum", "panel reflectors", "promise")
	requireWords(t, got.stderr, "not timed: shared-panel auto", "no CPU form")
	succeed(t, args...)
	if records, err := sweep.ReadFile(path); err != nil || len(records) != 18 {
		t.Errorf("two runs left %d records, %v", len(records), err)
	}
}

func TestBenchPrintsTheRatiosOfSolves(t *testing.T) {
	got := succeed(t, onCPU("bench --shape 2x19x9 --op host-factor,pivot,solve,solve-256,transfer-256,solve-plan --profile")...)
	requireWords(t, got.stdout, "over factor", "less transfer, over solve", "promise", "solve for x")
}

func TestTimingCommandsRefuseBadUsage(t *testing.T) {
	results := scratchPath(t, "results.jsonl")
	for line, cause := range map[string]string{
		"bench --suite fast":                                    "ranked",
		"bench --shape 3x0x2":                                   "BxMxN",
		"bench --shape 512":                                     "BxMxN",
		"bench --shape 9999999x9999999x9999999":                 "cannot time",
		"bench --shape 2x2 --family sparse":                     "rankdef",
		"bench --shape 2x2 --cond -1":                           "cond",
		"bench --shape 2x2 --peers=mkl":                         "mkl",
		"bench --shape 2x2 --dtype float64 --precision tf32":    "float32",
		"bench --suite ranked --filter 99":                      "no case",
		"sweep --shape 2x2":                                     "-o",
		"sweep -o " + results:                                   "--shape",
		"sweep --shape 2x2 -o out.csv":                          "--csv",
		"sweep --shape 2x2 -o " + results + " --csv " + results: "overwrite",
	} {
		refuse(t, exitUsage, cause, onCPU(line)...)
	}
	refuse(t, exitUsage, "--target", "compile", "--device", "cpu")
	refuse(t, exitUsage, "h100", "compile", "--target", "cpu")
	if got := execute(t, onCPU("bench --shape 2x2 --variant whole-shared")...); got.status != exitFailed {
		t.Errorf("with nothing timed: %+v", got)
	}
}

func TestAFailedCheckIsAnError(t *testing.T) {
	record := func(precision string) sweep.Record {
		return sweep.Record{Case: sweep.Case{Implementation: sweep.QRLab, Precision: precision}, Residual: 1e-4, Gate: true}
	}
	if judgeRecords([]sweep.Record{record("fast"), record("tf32")}) != nil || judgeRecords([]sweep.Record{record("fast"), record("auto")}) == nil {
		t.Error("only auto should fail for passing no more than the gate")
	}
	if (verifySummary{Cases: 2, Failed: 1}).verdict(nil) == nil {
		t.Error("verify passes with a failed case")
	}
}

func TestShardsOfASweepMerge(t *testing.T) {
	const line = "sweep --shape 2x9x9,8x5 --family ones,band --t-builder recurrence,substitution --variant compact-wy --width 4"
	parts := []string{scratchPath(t, "0.jsonl"), scratchPath(t, "1.jsonl")}
	requireWords(t, succeed(t, onCPU(line, "--shard", "0/2", "-o", parts[0])...).stdout, "4 cases timed")
	succeed(t, onCPU(line, "--shard", "1/2", "-o", parts[1])...)
	merged, table := scratchPath(t, "all.jsonl"), scratchPath(t, "all.csv")
	succeed(t, "sweep", "merge", parts[0], parts[1], parts[0], "-o", merged)
	before, err := os.ReadFile(merged)
	check(t, err)

	// The merged file is a finished sweep, so this times nothing.
	records := decodeOutput[[]sweep.Record](t, onCPU(line, "-o", merged, "--csv", table)...)
	after, err := os.ReadFile(merged)
	check(t, err)
	rows, err := os.ReadFile(table)
	check(t, err)
	if len(records) != 8 || string(after) != string(before) || strings.Count(string(rows), "\n") != 9 {
		t.Errorf("%d records; the file went from %d to %d bytes; the table is\n%s", len(records), len(before), len(after), rows)
	}
	refuse(t, exitUsage, "overwrite", "sweep", "merge", merged, "-o", merged)
	refuse(t, exitFailed, "line 1", "sweep", "merge", textFile(t, "notes.txt", "notes\n"), "-o", merged)
}

func TestVerifySummarizes(t *testing.T) {
	args := []string{"verify", "--device", "cpu", "--quick", "--precision", "auto,tf32", "--filter", "3,7x1 ones scale=1e30"}
	requireWords(t, succeed(t, append(args, "-v")...).stdout, "ok   3×7×1 ones scale=1e30, tf32", "3×3 ", "12 cases passed, 0 failed")
	if got := decodeOutput[map[string]any](t, args...); got["cases"] != 12.0 || got["failed"] != 0.0 {
		t.Errorf("got %v", got)
	}
	refuse(t, exitUsage, "no case", "verify", "--filter", "nothing")

	// The doubling builder loses accuracy on graded rows.
	got := execute(t, "verify", "--device", "cpu", "--variant", "compact-wy", "--t-builder", "doubling", "--width", "128", "--filter", "176 rowscale batch=1")
	if requireWords(t, got.stdout, "FAIL 1×176×176 rowscale"); got.status != exitFailed {
		t.Errorf("a failing grid gave %+v", got)
	}
}

func TestCompileFillsTheCacheOnce(t *testing.T) {
	gputest.RequireNVRTC(t)
	t.Setenv("QRLAB_CACHE", t.TempDir())
	args := []string{"compile", "--target", "a100", "--suite", "verify", "--shape", "3x2x2", "--filter", "3x2x2"}
	if first, second := decodeOutput[map[string]any](t, args...), decodeOutput[map[string]any](t, args...); first["compiled"] == 0.0 || second["compiled"] != 0.0 {
		t.Errorf("got %v and then %v", first, second)
	}
}

func TestCompileSaysWhatTheTargetCannotRun(t *testing.T) {
	gputest.RequireNVRTC(t)
	for _, cases := range []string{"--shape 3x2x2", "--suite verify --filter 3x2x2"} {
		args := strings.Fields("compile --target t4 " + cases)
		refuse(t, exitFailed, "9.0 exactly", append(args, "--variant", "wide-update")...)
		requireWords(t, succeed(t, append(args, "--variant", "wide-update,unblocked")...).stderr, "not compiled", "9.0 exactly")
		report := decodeOutput[map[string]any](t, append(args, "--variant", "wide-update,unblocked")...)
		requireWords(t, fmt.Sprint(report["not_compiled"]), "wide-update", "9.0 exactly")
	}
	refuse(t, exitFailed, "cannot run the kernels of h100", "compile", "--target", "t4", "--as-gpu", "h100", "--shape", "3x2x2")
}
