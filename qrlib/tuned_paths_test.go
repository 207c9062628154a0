package qrlib_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// tunedShape is a shape that reaches one path of the kernels that auto prefers for float32.
type tunedShape struct {
	path    string
	shape   qrlib.Shape
	reached func(r route) bool
}

// tunedCase adds the variant that takes the shape there on an H100.
type tunedCase struct {
	tunedShape
	variant qrlib.Option
}

func tunedCases() (all []tunedCase) {
	add := func(variant qrlib.Variant, shapes []tunedShape) {
		for _, shape := range shapes {
			all = append(all, tunedCase{shape, qrlib.WithVariant(variant)})
		}
	}
	add(qrlib.AutoVariant, autoShapes)
	add(qrlib.LookAhead, sweepShapes)
	add(qrlib.WideUpdate, wideShapes)
	return all
}

var autoShapes = []tunedShape{
	{"teams within a warp, one spare", shapeOf(7, 5, 3), func(r route) bool {
		tile := r.launch("register_tile")
		return r.team() <= warp && tile.Grid.X*tile.Block.X/r.team() == r.Shape.Batch+1
	}},
	{"many tiny matrices, through shared memory", shapeOf(9001, 7, 5), func(r route) bool {
		return r.team() < warp && r.define("register_tile", "STAGING") == r.Shape.M*r.Shape.N
	}},
	{"the same, with padding between them", shapeOf(9001, 6, 8), func(r route) bool {
		return r.team() < warp && r.define("register_tile", "STAGING") > r.Shape.M*r.Shape.N
	}},
	{"a team of several warps", shapeOf(2, 70, 67), func(r route) bool {
		return len(r.Steps) == 1 && r.team() > warp
	}},
	{"a wide tile", shapeOf(2, 9, 300), func(r route) bool {
		return len(r.Steps) == 1 && r.endsInTile() && r.lastPanel().Columns.Len() > r.team()
	}},
	{"one narrow panel", shapeOf(2, 300, 20), func(r route) bool {
		return r.lastCholesky().Reflectors == qrlib.Range{Hi: r.Shape.N} && r.define("cholesky_panel", "WIDTH") < sweepWidth
	}},
	{"a group of blocks that shares out its sum", shapeOf(1, 2400, 75), func(r route) bool {
		panel := r.Steps[slices.IndexFunc(r.Steps, isPanel)]
		blocks := r.launch("cholesky_panel").Grid.X / panel.Matrices.Len()
		return blocks > fewBlocks
	}},
	{"resident strips of many matrices, which wait", shapeOf(66, 200, 490), func(r route) bool {
		alone := slices.ContainsFunc(r.launches, func(l cuda.Launch) bool { return l.Cluster == 1 })
		return alone && r.hasResident(func(s qrlib.Step) bool { return s.Reflectors.Len() > 2*sweepWidth })
	}},
	{"resident strips in clusters, caught up in the other lane", shapeOf(2, 700, 644), func(r route) bool {
		first := r.launch("resident_update")
		return r.hasResident(func(s qrlib.Step) bool { return s.Lane%2 == 1 }) && first.Cluster == 3
	}},
	{"resident strips of a wide matrix, with a narrow last panel", shapeOf(7, 150, 1401), func(r route) bool {
		narrow := func(s qrlib.Step) bool { return s.Reflectors.Hi%sweepWidth > 0 }
		return r.hasResident(narrow)
	}},
	{"one panel of the full width, shared by a group", shapeOf(2, 900, 64), func(r route) bool {
		return len(r.Steps) == 1 && r.launch("cholesky_panel").Grid.X > r.Shape.Batch
	}},
	{"resident strips in clusters of two, for several panels", shapeOf(1, 500, 448), func(r route) bool {
		return r.launch("resident_update").Cluster == 2 && r.hasResident(func(s qrlib.Step) bool { return s.Reflectors.Len() > 2*sweepWidth })
	}},
	{"resident strips of one team, with a head", shapeOf(140, 290, 270), func(r route) bool {
		return r.define("resident_update", "TEAMS") == 1 && r.define("resident_update", "HAS_HEAD") == 1
	}},
	{"resident strips with a head, through an aligned copy", shapeOf(70, 513, 513), func(r route) bool {
		return r.define("resident_update", "TEAMS") == 2 && r.define("resident_update", "HAS_HEAD") == 1 && r.copiesBlocks
	}},
	{"resident strips in clusters, with a head", shapeOf(45, 1030, 200), func(r route) bool {
		return r.launch("resident_update").Cluster == 2 && r.define("resident_update", "HAS_HEAD") == 1
	}},
	{"several resident strips for a block", shapeOf(270, 330, 140), func(r route) bool {
		return r.launch("resident_update").Grid.X < r.Steps[0].Matrices.Len()
	}},
	{"panels that pass on a seam, in groups", shapeOf(66, 320, 321), func(r route) bool {
		return r.copiesBlocks && r.launch("cholesky_panel").Grid.X > r.Shape.Batch
	}},
	{"a panel that carries columns", shapeOf(17, 2050, 131), func(r route) bool {
		return r.Steps[0].Columns.Len() == 3 && r.define("cholesky_panel", "WIDTH") > sweepWidth
	}},
	{"the same with the most columns, aligned", shapeOf(17, 2048, 136), func(r route) bool {
		return r.Steps[0].Columns.Len() == 8 && r.define("cholesky_panel", "RUN") > 1
	}},
	{"resident strips too tall for a resident Q", shapeOf(1, 4100, 140), func(r route) bool {
		return r.launch("resident_update").Cluster == 8 && r.define("resident_update", "HAS_HEAD") == 1
	}},
	{"wide updates, and then resident ones", shapeOf(1, 4300, 600), func(r route) bool {
		return r.hasWide(func(s qrlib.Step) bool { return s.Reflectors.Lo == 0 }) && r.hasResident(func(qrlib.Step) bool { return true })
	}},
}

// auto takes these paths on other cards, and on an H100 only with far more rows.
var sweepShapes = []tunedShape{
	{"a last panel wider than the others", shapeOf(2, 330, 133), func(r route) bool {
		return r.sweeps() && r.lastCholesky().Reflectors.Len() > sweepWidth
	}},
	{"sweeps, then a tile", shapeOf(2, 260, 260), func(r route) bool {
		return r.sweeps() && r.endsInTile()
	}},
	{"look-ahead on unaligned rows", shapeOf(1, 519, 339), func(r route) bool {
		beside := func(s qrlib.Step) bool { return s.Kind == qrlib.StepSweep && s.Lane%2 == 1 }
		return slices.ContainsFunc(r.Steps, beside) && r.define("sweep", "RUN") == 1
	}},
	{"a narrow last panel of a wide matrix", shapeOf(1, 150, 1400), func(r route) bool {
		last := r.lastCholesky().Reflectors
		return last.Lo > 0 && last.Len() < sweepWidth && r.endsInSweep()
	}},
	{"a wide matrix that ends in a tile", shapeOf(2, 129, 525), func(r route) bool {
		return r.sweeps() && r.endsInTile() && r.lastPanel().Columns.Len() > 0
	}},
	{"a first sweep that measures", shapeOf(3, 97, 11500), func(r route) bool {
		return r.Steps[0].Kind == qrlib.StepMeasure && r.Steps[0].Columns.Hi < r.Shape.N && r.define("sweep", "MEASURES") == 1
	}},
	{"a square last panel", shapeOf(1, 128, 640), func(r route) bool {
		last := r.lastCholesky()
		return last.Rows.Len() == sweepWidth && last.Reflectors.Len() == sweepWidth && r.endsInSweep()
	}},
}

// auto takes these with more than 4160 rows.
var wideShapes = []tunedShape{
	{"wide updates in both lanes", shapeOf(1, 576, 9000), func(r route) bool {
		return r.hasWide(func(s qrlib.Step) bool { return s.Lane == 1 })
	}},
	{"wide updates, then a tile", shapeOf(2, 400, 400), func(r route) bool {
		return r.hasWide(func(s qrlib.Step) bool { return s.Reflectors.Len() == 4*sweepWidth }) && r.endsInTile()
	}},
	{"wide updates of unaligned rows, with a narrow last panel", shapeOf(2, 421, 1777), func(r route) bool {
		return r.hasWide(func(s qrlib.Step) bool { return s.Reflectors.Hi%sweepWidth > 0 && s.Reflectors.Len() > 2*sweepWidth })
	}},
	{"wide updates with several shares for a block", shapeOf(90, 330, 520), func(r route) bool {
		bands := (r.Shape.N - 4*sweepWidth) / (2 * sweepWidth)
		return r.Shape.Batch*bands > 132 && r.hasWide(func(s qrlib.Step) bool { return s.Columns.Hi == r.Shape.N })
	}},
}

const (
	warp       = 32
	sweepWidth = 64
	fewBlocks  = 4 // as in cuda/cholesky/block_group.cuh
)

// withThreeMatrices makes room for a good matrix between two bad ones.
func withThreeMatrices(shape qrlib.Shape) qrlib.Shape {
	return shapeOf(max(shape.Batch, 3), shape.M, shape.N)
}

// It needs no GPU.
func TestTunedPathsAreReached(t *testing.T) {
	for _, c := range tunedCases() {
		t.Run(c.path, func(t *testing.T) {
			for _, shape := range []qrlib.Shape{c.shape, withThreeMatrices(c.shape)} {
				if r := routeOf(t, shape, c.variant); !c.reached(r) {
					t.Errorf("the path is not reached by %v\nwhose first launches are %+v", r.Schedule, r.launches[:min(len(r.launches), 3)])
				}
			}
		})
	}
}

// route is the steps and the launches by which an H100 factors a shape.
type route struct {
	*qrlib.Schedule
	launches     []cuda.Launch
	copiesBlocks bool
	t            *testing.T // fails if asked about a step, launch or define that is not there
}

func routeOf(t *testing.T, shape qrlib.Shape, variant qrlib.Option) route {
	t.Helper()
	planned, _, err := harness.Describe[float32]("h100", shape, false, []qrlib.Option{variant})
	succeed(t, err)
	needs := must(gpu.Inspect(planned, gpu.Config{}))(t)
	copiesBlocks := slices.ContainsFunc(planned.Steps, func(s schedule.Step) bool { return s.WritesBlock })
	return route{must(qrlib.Describe[float32]("h100", shape, variant))(t), needs.Grids, copiesBlocks, t}
}

// launch is the first launch of a kernel.
func (r route) launch(entry string) cuda.Launch {
	i := slices.IndexFunc(r.launches, func(l cuda.Launch) bool { return l.Kernel.Entry == entry })
	if i < 0 {
		r.t.Fatalf("%s is not launched by %v", entry, r.Schedule)
	}
	return r.launches[i]
}

// define is a number that a kernel is compiled with, at its first launch.
func (r route) define(entry, name string) int {
	kernel := r.launch(entry).Kernel
	for _, define := range kernel.Defines {
		if value, found := strings.CutPrefix(define, name+"="); found {
			return must(strconv.Atoi(value))(r.t)
		}
	}
	r.t.Fatalf("%v does not define %s", kernel, name)
	return 0
}

// team is the number of threads that hold a tile.
func (r route) team() int {
	return r.define("register_tile", "ROW_LANES") * r.define("register_tile", "COLUMN_GROUPS")
}

func isPanel(s qrlib.Step) bool { return s.Kind == qrlib.StepPanel }
func isSweep(s qrlib.Step) bool { return s.Kind == qrlib.StepSweep }

func (r route) lastPanel() qrlib.Step {
	panels := slices.DeleteFunc(slices.Clone(r.Steps), func(s qrlib.Step) bool { return !isPanel(s) })
	return panels[len(panels)-1]
}

// lastCholesky is the last panel, which must be a Cholesky panel.
func (r route) lastCholesky() qrlib.Step {
	last := r.lastPanel()
	if last.Method != "cholesky" {
		r.t.Fatalf("the last panel is no Cholesky panel in %v", r.Schedule)
	}
	return last
}

func (r route) sweeps() bool      { return slices.ContainsFunc(r.Steps, isSweep) }
func (r route) endsInSweep() bool { return isSweep(r.Steps[len(r.Steps)-1]) }
func (r route) endsInTile() bool  { return r.lastPanel().Method == "register-tile" }

func (r route) hasResident(such func(qrlib.Step) bool) bool {
	return slices.ContainsFunc(r.Steps, func(s qrlib.Step) bool { return s.Method == "resident" && such(s) })
}

func (r route) hasWide(such func(qrlib.Step) bool) bool {
	return slices.ContainsFunc(r.Steps, func(s qrlib.Step) bool { return s.Method == "wide" && such(s) })
}
