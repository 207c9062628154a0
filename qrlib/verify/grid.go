package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// Grid is the accuracy grid: every family, at several conds and scales, on
// sizes from 1×1 to 4096×4096 and 100000×64, in batches that reach every path
// the planner can choose. The zero Grid is all of it, in float32 and precision
// Auto, on the default device.
type Grid struct {
	Device     *qrlib.Device
	Float64    bool
	Precisions []qrlib.Precision
	// Options choose a variant, widths and the like.
	Options []qrlib.Option

	// Quick keeps to the part that a CPU does in a minute.
	Quick bool
	// Filter picks cases by whole words, all of which must match; commas
	// separate alternatives: "512x512 ones,gram scale=1e30 batch=1".
	Filter string
	// Seed chooses other random matrices.
	Seed uint64

	// Progress, if set, hears how far each stage ("compiling", "verifying") is.
	Progress func(stage string, done, total int)
}

// The sizes of the grid, and its inputs.
var (
	squareSizes = []int{1, 2, 3, 31, 32, 33, 176, 300, 352, 512, 1000, 1024, 2048, 4096}
	otherSizes  = [][2]int{{7, 1}, {1, 7}, {100, 37}, {37, 100}, {512, 32}, {4099, 130}, {4700, 130}, {4400, 600}, {128, 1024}, {100000, 64}}

	conds, condsWhenLarge = []float64{0, 2, 6, 12}, []float64{0, 12}

	scaledFamilies = []matgen.Family{matgen.Dense, matgen.Ones, matgen.Gram}
	scales         = []float64{1e-30, 1e-20, 1e-6, 1e4, 1e20, 1e30}
)

const (
	// A square matrix above largeSize takes only condsWhenLarge.
	largeSize = 1024
	// Quick leaves out matrices with more entries than quickEntries.
	quickEntries = 600_000
	// Batches of up to mostWithQ matrices, of up to largeSize, also form Q and R.
	mostWithQ = 3
)

// sizes lists the matrix sizes, as batches of one.
func (g Grid) sizes() []qrlib.Shape {
	var sizes []qrlib.Shape
	for _, n := range squareSizes {
		sizes = append(sizes, qrlib.Shape{Batch: 1, M: n, N: n})
	}
	for _, size := range otherSizes {
		sizes = append(sizes, qrlib.Shape{Batch: 1, M: size[0], N: size[1]})
	}
	return slices.DeleteFunc(sizes, func(s qrlib.Shape) bool { return g.Quick && s.M*s.N > quickEntries })
}

// inputs lists the inputs of one size, without those that cond makes no
// different from another.
func inputs(size qrlib.Shape) []matgen.Spec {
	chosenConds := conds
	if size.K() > largeSize {
		chosenConds = condsWhenLarge
	}
	var specs []matgen.Spec
	for _, family := range matgen.Families() {
		familyScales := []float64{1}
		if slices.Contains(scaledFamilies, family) {
			familyScales = append(familyScales, scales...)
		}
		for _, scale := range familyScales {
			for _, cond := range chosenConds {
				specs = append(specs, matgen.Spec{Family: family, Cond: cond, Scale: scale}.Canonical())
			}
		}
	}
	return slices.Compact(specs)
}

// formsQ reports whether the cases of a shape check an explicit Q and R as well.
func formsQ(shape qrlib.Shape) bool { return shape.Batch <= mostWithQ && shape.K() <= largeSize }

// cell is one shape of the grid with its inputs.
type cell struct {
	shape qrlib.Shape
	specs []matgen.Spec
}

// cell gives the inputs of a shape that the filter picks, each with a seed of
// its own that does not depend on the filter.
func (g Grid) cell(shape qrlib.Shape, filter harness.Filter) cell {
	c := cell{shape: shape}
	for i, spec := range inputs(shape) {
		spec.Seed = g.Seed<<32 + uint64(shape.Batch)<<8 + uint64(i)
		if filter.Picks(shape, spec.String()) {
			c.specs = append(c.specs, spec)
		}
	}
	return c
}

// Result is the outcome of one input of one shape in one precision.
type Result struct {
	Shape     qrlib.Shape
	Spec      matgen.Spec
	Precision qrlib.Precision
	// Variant is the one that ran.
	Variant qrlib.Variant
	// Matrices counts those of the batch that had this input. The rest had others.
	Matrices int
	// Errors are the worst over those matrices, and Bound is what they are held to.
	Errors, Bound Errors
	// Failure says what went wrong, and is empty if nothing did.
	Failure string
	// Skipped says why a named variant cannot take the shape.
	Skipped string
}

// String names the case and gives its outcome.
func (r Result) String() string {
	return fmt.Sprintf("%v %v, %s: %s", r.Shape, r.Spec, r.Precision, cmp.Or(r.Failure, r.Skipped, r.Errors.String()))
}

// Run factors every case twice, checks every matrix against its precision's
// [Bound], and checks that both runs gave the same bits. In the smallest batches
// it holds an explicit Q and R to that bound too. It goes on after a
// case that fails: the error is for a grid that could not be run, and comes
// with the results so far.
func (g Grid) Run(ctx context.Context) ([]Result, error) {
	device, err := harness.OrAuto(g.Device)
	if err != nil {
		return nil, err
	}
	if _, err := harness.DeviceName(device, g.Options); err != nil { // every case would be skipped
		return nil, err
	}
	g.Device = device
	if g.Float64 {
		return runGrid[float64](ctx, g.withDefaults())
	}
	return runGrid[float32](ctx, g.withDefaults())
}

// Compile fills the kernel cache with all that the grid needs on a target of
// [qrlib.Targets], the checker's and the generator's kernels included. It
// ignores Device, and needs no GPU.
func (g Grid) Compile(ctx context.Context, target string) error {
	prepareAs := prepare[float32]
	if g.Float64 {
		prepareAs = prepare[float64]
	}
	_, kernels, err := prepareAs(ctx, g.withDefaults(), target, maxBytesOnGPU)
	if err != nil {
		return err
	}
	return harness.Compile(ctx, target, kernels, g.Progress)
}

func (g Grid) withDefaults() Grid {
	if len(g.Precisions) == 0 {
		g.Precisions = []qrlib.Precision{qrlib.Auto}
	}
	if g.Progress == nil {
		g.Progress = func(string, int, int) {}
	}
	return g
}

func (g Grid) options(precision qrlib.Precision) []qrlib.Option {
	return append(slices.Clone(g.Options), qrlib.WithPrecision(precision))
}
