package sweep_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func ExampleRun() {
	grid := sweep.Grid{
		Shapes:     []qrlib.Shape{{Batch: 4, M: 96, N: 96}},
		Variants:   []qrlib.Variant{qrlib.CompactWY},
		Precisions: []qrlib.Precision{qrlib.FP32, qrlib.TF32},
	}
	records, err := sweep.Run(context.Background(), grid.Cases(), sweep.Config{Budget: 10 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range records {
		fmt.Printf("%s: timed %v, float32-grade %v\n", r.Label(), r.MS > 0, r.Promise)
	}
	// Output:
	// compact-wy fp32: timed true, float32-grade true
	// compact-wy tf32: timed true, float32-grade false
}

func ExampleSuite() {
	grid, err := sweep.Suite("ranked")
	if err != nil {
		log.Fatal(err)
	}
	grid.Filter, grid.Peers = "4096", []string{sweep.CuSOLVER}
	for _, c := range grid.Cases() {
		fmt.Println(c)
	}
	// Output:
	// 2×4096×4096 dense cond=1 float32 factor qrlab auto
	// 2×4096×4096 dense cond=1 float32 factor cusolver
}

func ExampleShard() {
	cases := sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 64, N: 64}}, Widths: []int{8, 16, 32, 64}}.Cases()
	for _, c := range sweep.Shard(cases, 1, 2) {
		fmt.Println(c.Label())
	}
	// Output:
	// qrlab auto width=16
	// qrlab auto width=64
}

func ExampleRead() {
	records, err := sweep.Read(strings.NewReader(`{"version":1,"implementation":"qrlab","n":8,"ms":2}
{"version":1,"implementation":"qrlab","n":9,"ms":8}
{"version":1,"implementation":"gonum","n":9,"reason":"gonum has no float32 LAPACK"}
{"version":1,"implem`))
	if err != nil {
		log.Fatal(err)
	}
	ran := sweep.Select(sweep.Merge(records), sweep.Record.Ran)
	fmt.Printf("%d records, %d timed, %.1f ms\n", len(records), len(ran), sweep.GeometricMean(ran))
	// Output: 3 records, 2 timed, 4.0 ms
}

func ExampleWriteCSV() {
	records, err := sweep.ReadFile("testdata/version1.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	var table strings.Builder
	if err := sweep.WriteCSV(&table, records); err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(table.String()) {
		fmt.Println(strings.Split(line, ",")[:6])
	}
	// Output:
	// [implementation op dtype batch m n]
	// [qrlab factor float32 4 96 64]
	// [openblas qr float64 1 8 8]
}

func ExampleSpeedUp() {
	grid := sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 8, N: 8}}, DTypes: []string{sweep.Float64}, Peers: sweep.PeersOf(qrlib.CPU())}
	var records []sweep.Record
	for i, c := range grid.Cases() {
		records = append(records, sweep.Record{Case: c, MS: []float64{2, 5, 9}[i]})
	}
	fmt.Println(sweep.SpeedUp(records, records[0]))
	// Output: 2.5 true
}

func ExampleCliff() {
	record := func(n int, ms float64) sweep.Record {
		return sweep.Record{Case: sweep.Case{Batch: 1, M: n, N: n}, MS: ms}
	}
	records := []sweep.Record{record(31, 1.9), record(32, 2), record(33, 3)}
	fmt.Println(sweep.Cliff(records, records[1]))
	// Output: 1.5 true
}

func ExampleWrite() {
	var file strings.Builder
	if err := sweep.Write(&file, []sweep.Record{{Residual: math.NaN()}}); err != nil {
		log.Fatal(err)
	}
	records, err := sweep.Read(strings.NewReader(file.String()))
	fmt.Println(records[0].Residual, err)
	// Output: NaN <nil>
}

// This needs NVRTC, but no GPU.
func ExampleCompile() {
	grid, err := sweep.Suite("ranked")
	if err == nil {
		err = sweep.Compile(context.Background(), "h100", grid.Cases(), sweep.Config{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
