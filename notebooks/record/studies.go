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
	name string
	grid sweep.Grid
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

	precisions := sweep.Grid{
		Shapes: []qrlib.Shape{{Batch: 640, M: 512, N: 512}}, Families: []matgen.Family{matgen.Mixed}, Conds: []float64{2}, Peers: course.GPUPeers(),
	}
	for _, p := range qrlib.Precisions() {
		precisions.Precisions = append(precisions.Precisions, p.Name)
	}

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

	never := func(sweep.Record) bool { return false }
	return []study{
		{"ranked", ranked, func(r sweep.Record) bool { return r.Family == string(matgen.Dense) }},
		{"precisions", precisions, never},
		{"ladder", suite("ladder"), func(r sweep.Record) bool { return r.N <= 1024 || slices.Contains(forFewMatrices, r.Variant) }},
		{"tall", tall, never},
		{"shapes", suite("shapes"), never},
		{"sizes", sizes, never},
	}
}

// forFewMatrices are the variants whose timelines the course draws at the largest sizes.
var forFewMatrices = []string{"global-panel", "grid-panel", "column-pipeline", "cholesky-panel", "streamed-update", "look-ahead", "auto"}
