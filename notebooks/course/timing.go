package course

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// budget is the time for each case's repeats: enough for a picture, and far less
// than a benchmark takes.
const budget = 20 * time.Millisecond

// recordedVariable makes OnGPU show the recordings even where there is a GPU.
const recordedVariable = "QRLAB_RECORDED"

// Time runs a short sweep on the device. The options apply to qrlab's cases.
func Time(ctx context.Context, grid sweep.Grid, options ...qrlib.Option) ([]sweep.Record, error) {
	return run(ctx, grid, sweep.Config{Options: options})
}

// Profile is Time, with the time of each step too.
func Profile(ctx context.Context, grid sweep.Grid, options ...qrlib.Option) ([]sweep.Record, error) {
	return run(ctx, grid, sweep.Config{Options: options, Profile: true})
}

// Alone runs work while no other notebook of a recording uses the device.
func Alone(work func()) {
	takeTurn(true)
	defer takeTurn(false)
	work()
}

func run(ctx context.Context, grid sweep.Grid, config sweep.Config) (records []sweep.Record, err error) {
	config.Device, config.Budget = Device(), budget
	// Compiling needs no turn. Run reports a kernel that fails, case by case.
	_ = sweep.Compile(ctx, config.Device.String(), grid.Cases(), config)
	Alone(func() { records, err = sweep.Run(ctx, grid.Cases(), config) })
	if err != nil {
		return nil, err
	}
	return records, explainGaps(records)
}

// explainGaps says which methods ran nowhere. Only a peer, or a variant that
// needs a newer GPU, may be missing from a picture.
func explainGaps(records []sweep.Record) error {
	for i, r := range records {
		same := func(other sweep.Record) bool { return other.Label() == r.Label() }
		if slices.IndexFunc(records, same) < i || slices.ContainsFunc(sweep.Select(records, same), sweep.Record.Ran) {
			continue
		}
		if r.Implementation == sweep.QRLab && !needsOtherGPU(r) {
			return fmt.Errorf("%s did not run: %s", r.Case, r.Reason)
		}
		fmt.Printf("%s is left out: %s\n", r.Label(), r.Reason)
	}
	return nil
}

// needsOtherGPU reports whether an H100 could plan what this GPU could not.
func needsOtherGPU(r sweep.Record) bool {
	variant := qrlib.WithVariant(qrlib.Variant(r.Variant))
	_, here := qrlib.Describe[float32](Device().String(), r.Shape(), variant)
	_, there := qrlib.Describe[float32]("h100", r.Shape(), variant)
	return Device().IsGPU() && here != nil && there == nil
}

// OnGPU gives a GPU's results for the grid, with profiles and ceilings. Where
// there is a GPU it measures them. Elsewhere it takes them from plots/data, and
// every chart of them says so.
func OnGPU(ctx context.Context, grid sweep.Grid) ([]sweep.Record, error) {
	if measuresGPU() {
		return run(ctx, grid, sweep.Config{Profile: true, Ceilings: true})
	}
	return recorded(grid)
}

// OnH100 is [OnGPU] for a lesson that needs all of an H100's kernels. It measures only
// on a card that has them, so that every figure of such a lesson is from one card.
func OnH100(ctx context.Context, grid sweep.Grid) ([]sweep.Record, error) {
	if measuresGPU() && hasEveryKernel(Device().String()) {
		return OnGPU(ctx, grid)
	}
	return recorded(grid)
}

// H100 names the card whose results [OnH100] gives, for qrlib.Describe.
func H100() string {
	if measuresGPU() && hasEveryKernel(Device().String()) {
		return Device().String()
	}
	return "h100"
}

func measuresGPU() bool { return os.Getenv(recordedVariable) == "" && Device().IsGPU() }

func hasEveryKernel(target string) bool {
	return !slices.ContainsFunc(qrlib.Variants(), func(v qrlib.VariantInfo) bool {
		_, err := qrlib.Describe[float32](target, qrlib.Shape{Batch: 1, M: 128, N: 128}, qrlib.WithVariant(v.Name))
		return err != nil
	})
}

// recordings has each recorded case. Of several records it takes one with a profile, and then the latest.
var recordings = sync.OnceValues(func() (map[sweep.Case]sweep.Record, error) {
	known := map[sweep.Case]sweep.Record{}
	for _, name := range plots.Recordings() {
		records, err := plots.Recorded(name)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			old, seen := known[r.Case]
			if !seen || cmp.Or(min(len(r.Steps), 1)-min(len(old.Steps), 1), r.Time.Compare(old.Time)) > 0 {
				known[r.Case] = r
			}
		}
	}
	return known, nil
})

func recorded(grid sweep.Grid) ([]sweep.Record, error) {
	known, err := recordings()
	if err != nil {
		return nil, err
	}
	var records []sweep.Record
	for _, c := range grid.Cases() {
		r, ok := known[c]
		if !ok {
			return nil, fmt.Errorf("%s needs a GPU: it is not among the recorded cases", c)
		}
		records = append(records, r)
	}
	return records, explainGaps(records)
}

// GPUPeers are the libraries that [OnGPU] can time beside qrlab.
func GPUPeers() []string { return []string{sweep.CuSOLVER, sweep.CuBLAS} }
