package main

import (
	"slices"

	"github.com/qrlab/qrlab/notebooks/course"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// study is one file of plots/data. Together they hold every case that a
// notebook asks of course.OnGPU.
type study struct {
	name  string
	cases []sweep.Case
	// profiled picks the records that keep their steps, which are most of a file's size.
	profiled func(sweep.Record) bool
}

func studies() []study {
	suite := func(name string) sweep.Grid {
		grid, err := sweep.Suite(name)
		if err != nil {
			panic(err) // the names below are constants
		}
		grid.Ops, grid.Peers = nil, course.GPUPeers()
		return grid
	}
	ranked := suite("ranked")
	ranked.Precisions = []qrlib.Precision{qrlib.Auto, qrlib.Fast}

	sizes := sweep.Grid{Peers: course.GPUPeers()}
	for _, batch := range []int{1, 8, 64, 512} {
		for n := 16; n <= 512; n *= 2 {
			sizes.Shapes = append(sizes.Shapes, qrlib.Shape{Batch: batch, M: n, N: n})
		}
	}

	tall := sweep.Grid{
		Shapes:   []qrlib.Shape{{Batch: 1, M: 1_000_000, N: 64}, {Batch: 64, M: 4096, N: 128}},
		Variants: []qrlib.Variant{qrlib.GridPanel, qrlib.TSQR, qrlib.CholeskyPanel, qrlib.AutoVariant}, Peers: course.GPUPeers(),
	}

	large := sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 8192, N: 8192}}, Variants: []qrlib.Variant{qrlib.LookAhead, qrlib.WideUpdate}}

	never := func(sweep.Record) bool { return false }
	always := func(sweep.Record) bool { return true }
	return []study{
		{"ranked", ranked.Cases(), func(r sweep.Record) bool { return r.Family == string(matgen.Dense) }},
		{"precisions", precisionCases(), never},
		{"ladder", suite("ladder").Cases(), func(r sweep.Record) bool { return r.N <= 1024 || slices.Contains(forFewMatrices, r.Variant) }},
		{"worklog", worklogCases(), always},
		{"kernels", kernelCases(), never},
		{"tall", slices.Concat(tall.Cases(), large.Cases()), never},
		{"shapes", suite("shapes").Cases(), never},
		{"sizes", sizes.Cases(), never},
	}
}

// forFewMatrices are the variants whose timelines the course draws at the largest sizes.
var forFewMatrices = []string{"global-panel", "grid-panel", "column-pipeline", "cholesky-panel", "streamed-update", "look-ahead", "auto"}

var worklogShape = []qrlib.Shape{{Batch: 640, M: 512, N: 512}}

// precisionCases have every precision in the two variants whose update is one
// kernel, so that within a variant only the arithmetic differs.
func precisionCases() []sweep.Case {
	grid := sweep.Grid{
		Shapes: worklogShape, Families: []matgen.Family{matgen.Mixed}, Conds: []float64{2},
		Variants: []qrlib.Variant{qrlib.FusedUpdate, qrlib.StreamedUpdate}, Peers: course.GPUPeers(),
	}
	for _, p := range qrlib.Precisions() {
		grid.Precisions = append(grid.Precisions, p.Name)
	}
	return grid.Cases()
}

// worklogCases are the worklog's steps that the ladder lacks: a change of width or of precision alone.
func worklogCases() []sweep.Case {
	widths := sweep.Grid{Shapes: worklogShape, Conds: []float64{2}, Variants: []qrlib.Variant{qrlib.SharedPanel}, Widths: []int{4, 8, 16, 32, 64}}
	arithmetic := sweep.Grid{
		Shapes: worklogShape, Conds: []float64{2},
		Variants: []qrlib.Variant{qrlib.CholeskyPanel, qrlib.StreamedUpdate}, Precisions: []qrlib.Precision{qrlib.FP32, qrlib.FP16x3},
	}
	return slices.Concat(widths.Cases(), arithmetic.Cases())
}

// kernelCases each run about one kernel: a small matrix, or a single panel.
func kernelCases() []sweep.Case {
	small := sweep.Grid{
		Shapes:   []qrlib.Shape{{Batch: 100_000, M: 8, N: 8}, {Batch: 20_000, M: 32, N: 32}, {Batch: 4000, M: 64, N: 64}, {Batch: 1000, M: 128, N: 128}},
		Variants: []qrlib.Variant{qrlib.WholeShared, qrlib.RegisterTile},
	}
	waves := sweep.Grid{Variants: []qrlib.Variant{qrlib.RegisterTile}}
	for _, batch := range []int{1, 44, 88, 132, 133, 176, 220, 264, 265, 308} {
		waves.Shapes = append(waves.Shapes, qrlib.Shape{Batch: batch, M: 176, N: 176})
	}
	guard := sweep.Grid{
		Shapes:   []qrlib.Shape{{Batch: 640, M: 512, N: 64}, {Batch: 2, M: 4096, N: 64}},
		Families: []matgen.Family{matgen.Dense, matgen.Repeated},
		Variants: []qrlib.Variant{qrlib.GridPanel, qrlib.SharedPanel, qrlib.CholeskyPanel},
	}
	return slices.Concat(small.Cases(), waves.Cases(), guard.Cases())
}
