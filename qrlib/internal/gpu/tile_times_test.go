package gpu

import (
	"encoding/csv"
	goflag "flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

var (
	tileTimesFile = goflag.String("tile-times", "", "time all of TestTileTimes's shapes, and write them to this CSV `file`")
	tileCompiling = goflag.Duration("tile-compiling", 38*time.Second, "start to compile no further tile after this long")
)

// tileShape is perSM matrices of m×n for each multiprocessor.
type tileShape struct {
	perSM, m, n int
	element     element.Type
}

// tileShapes span what a tile takes: square, tall and wide, from a part of a warp
// to all the registers, and from one matrix for a multiprocessor to many waves.
var tileShapes = []tileShape{
	{256, 4, 4, element.Float32}, {256, 7, 5, element.Float32}, {256, 8, 8, element.Float32}, {16, 12, 12, element.Float32},
	{256, 16, 16, element.Float32}, {1, 16, 16, element.Float32}, {64, 24, 24, element.Float32}, {1, 32, 32, element.Float32},
	{64, 32, 32, element.Float32}, {16, 48, 48, element.Float32}, {1, 64, 64, element.Float32}, {16, 64, 64, element.Float32},
	{4, 96, 96, element.Float32}, {1, 128, 128, element.Float32}, {16, 128, 128, element.Float32}, {4, 150, 150, element.Float32},
	{1, 176, 176, element.Float32},

	{64, 64, 8, element.Float32}, {16, 100, 37, element.Float32}, {16, 256, 16, element.Float32}, {4, 512, 16, element.Float32},
	{1, 256, 64, element.Float32}, {64, 16, 64, element.Float32}, {4, 37, 200, element.Float32},

	{256, 8, 8, element.Float64}, {16, 32, 32, element.Float64}, {4, 64, 64, element.Float64}, {1, 120, 120, element.Float64},
}

const (
	tileWays = 14 // the most for one shape
	tileRuns = 9  // of which the median counts
)

// TestTileTimes measures the data to which package schedule fits its tileCosts.
// Without -tile-times it only tries the measurement, on two tiny shapes.
func TestTileTimes(t *testing.T) {
	device := gputest.Require(t)
	shapes, most, file := tileShapes, tileWays, *tileTimesFile
	if file == "" {
		shapes, most = []tileShape{{1, 7, 5, element.Float32}, {4, 4, 4, element.Float64}}, 2
		file = filepath.Join(t.TempDir(), "times.csv")
	}
	var ways []*tileWay
	for _, shape := range shapes {
		ways = append(ways, waysToDeal(t, shape, most, Limits(device))...)
	}
	compileTiles(t, device, ways)

	rows := [][]string{strings.Fields("device per_sm m n element_size row_lanes column_groups stage sheet resident nanoseconds")}
	for _, shape := range shapes {
		compiled := slices.DeleteFunc(slices.Clone(ways), func(w *tileWay) bool { return w.shape != shape || !w.compiled })
		if len(compiled) < 2 {
			t.Fatalf("%+v has %d ways compiled, too few to compare; raise -tile-compiling", shape, len(compiled))
		}
		if shape.element == element.Float64 {
			timeTiles[float64](t, device, compiled)
		} else {
			timeTiles[float32](t, device, compiled)
		}
		for _, w := range compiled {
			numbers := fmt.Sprint(shape.perSM, w.M, w.N, w.ElementSize, w.RowLanes, w.ColumnGroups, w.Stage, w.Sheet, w.Resident, w.time.Nanoseconds())
			rows = append(rows, append([]string{device.Name}, strings.Fields(numbers)...))
		}
	}
	var text strings.Builder
	failOn(t, csv.NewWriter(&text).WriteAll(rows))
	failOn(t, os.WriteFile(file, []byte(text.String()), 0o644))
	t.Logf("wrote %d of %d ways to %s", len(rows)-1, len(ways), file)
	if len(rows)-1 < len(ways) {
		t.Log("the rest were not compiled in time; another run finds these cached, and goes on")
	}
}

// tileWay is one way to deal a shape.
type tileWay struct {
	schedule.Tile
	shape    tileShape
	plan     *schedule.Schedule
	rank     int // among the shape's ways
	compiled bool
	time     time.Duration
}

// waysToDeal takes half its ways from the top of the model's ranking, where the
// choice is made. The rest are spread over the others, where the model may have missed one.
func waysToDeal(t *testing.T, shape tileShape, most int, limits schedule.Limits) (ways []*tileWay) {
	batch := schedule.Shape{Batch: shape.perSM * limits.Processors, M: shape.m, N: shape.n}
	plan, err := schedule.Plan(batch, schedule.Options{Variant: schedule.RegisterTile, Element: shape.element}, limits)
	failOn(t, err)
	ranked := schedule.RankTiles(schedule.Tile{M: shape.m, N: shape.n, ElementSize: shape.element.Size()}, shape.perSM, limits)
	count, top := min(most, len(ranked)), most/2
	for rank := range count {
		at := rank
		if rank > top {
			at = top + (rank-top)*(len(ranked)-top)/(count-top)
		}
		ways = append(ways, &tileWay{Tile: ranked[at], shape: shape, plan: plan, rank: rank})
	}
	return ways
}

// record is the way's one launch.
func (w *tileWay) record(r *cuda.Recorder, o Operands) {
	newFrame(r, w.plan, Config{}, o.memory().Device, 1).factorInTile(w.plan.Steps[0], w.Tile)
}

func tileOperands(a, h, tau cuda.Ptr) Operands {
	return Operands{A: cuda.Matrix{Data: a}, H: cuda.Matrix{Data: h}, Tau: cuda.Matrix{Data: tau}}
}

// compileTiles works on every core, and through all the shapes rank by rank, so
// that only the last ways of each are left out if time runs short.
func compileTiles(t *testing.T, device *cuda.Device, ways []*tileWay) {
	queue := make(chan *tileWay, len(ways))
	for _, w := range slices.SortedStableFunc(slices.Values(ways), func(a, b *tileWay) int { return a.rank - b.rank }) {
		queue <- w
	}
	close(queue)
	start, operands := time.Now(), tileOperands(cuda.Placeholder(0), cuda.Placeholder(1), cuda.Placeholder(2))
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for w := range queue {
				if *tileTimesFile != "" && time.Since(start) > *tileCompiling {
					return
				}
				needs, err := cuda.Inspect(func(r *cuda.Recorder) { w.record(r, operands) })
				if err == nil {
					err = cuda.Precompile(t.Context(), device.Capability, needs.Kernels)
				}
				if w.compiled = err == nil; err != nil {
					t.Errorf("%+v: %v", w.Tile, err)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("compiling took %.1f s", time.Since(start).Seconds())
}

// timeTiles times the ways of one shape, each run from a cold L2 cache. They
// must all give the same tau, lest one be fast by being wrong.
func timeTiles[T float32 | float64](t *testing.T, device *cuda.Device, ways []*tileWay) {
	shape, size := ways[0].plan.Shape, ways[0].ElementSize
	one, random := make([]T, shape.M*shape.N), rand.New(rand.NewPCG(1, 1))
	for i := range one {
		one[i] = T(random.NormFloat64())
	}
	bytes, tauBytes := shape.Batch*len(one)*size, shape.Batch*shape.K()*size
	a, err := device.Alloc(2*bytes + tauBytes)
	failOn(t, err)
	defer func() { failOn(t, device.Free(a)) }()
	failOn(t, device.Upload(a, cuda.Bytes(slices.Repeat(one, shape.Batch))))
	watch, err := device.NewStopwatch()
	failOn(t, err)
	defer func() { failOn(t, watch.Close()) }()

	tau := a.Add(2 * bytes)
	var want []T
	for _, w := range ways {
		failOn(t, device.Fill(tau, 0xff, tauBytes, watch.Stream())) // NaN
		w.time = w.medianTime(t, device, watch, tileOperands(a, a.Add(bytes), tau))
		got := make([]T, shape.Batch*shape.K())
		failOn(t, device.Download(cuda.Bytes(got), tau))
		if want == nil {
			want = got
		}
		if !slices.EqualFunc(got, want, func(x, y T) bool { return math.Abs(float64(x-y)) < 1e-2 }) {
			t.Errorf("%+v gives another tau than %+v", w.Tile, ways[0].Tile)
		}
	}
}

func (w *tileWay) medianTime(t *testing.T, device *cuda.Device, watch *cuda.Stopwatch, o Operands) time.Duration {
	program, err := cuda.NewExecutable(t.Context(), device, o, w.record)
	failOn(t, err)
	defer func() { failOn(t, program.Close()) }()
	times := make([]time.Duration, 1+tileRuns) // the first warms up
	for i := range times {
		times[i], err = watch.Time(func() error { return program.Enqueue(o, watch.Stream()) })
		failOn(t, err)
	}
	return slices.Sorted(slices.Values(times[1:]))[tileRuns/2]
}

func failOn(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
