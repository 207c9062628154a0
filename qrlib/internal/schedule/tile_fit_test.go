package schedule

import (
	"cmp"
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var tileTimesFile = flag.String("tile-times", "", "fit the costs of a tile to this CSV `file`, from TestTileTimes in package gpu")

// timedShape is the ways in which one shape was dealt, with perSM matrices for a multiprocessor.
type timedShape struct {
	perSM int
	ways  []timedTile
}

type timedTile struct {
	Tile
	nanoseconds float64
}

// problem is the shape's tile before it is dealt.
func (s timedShape) problem() Tile {
	return Tile{M: s.ways[0].M, N: s.ways[0].N, ElementSize: s.ways[0].ElementSize}
}

func (s timedShape) String() string {
	t := s.problem()
	return fmt.Sprintf("%d×%d float%d, %d per SM", t.M, t.N, 8*t.ElementSize, s.perSM)
}

// readTileTimes takes a file in which the rows of each shape are together.
func readTileTimes(t *testing.T, file string) (shapes []timedShape) {
	t.Helper()
	const header = "device,per_sm,m,n,element_size,row_lanes,column_groups,stage,sheet,resident,nanoseconds"
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) < 2 || strings.Join(rows[0], ",") != header {
		t.Fatal(file, ": ", cmp.Or(err, fmt.Errorf("want the header %s, and some times", header)))
	}
	for i, row := range rows[1:] {
		var perSM int
		var w timedTile
		_, err := fmt.Sscan(strings.Join(row[1:], " "),
			&perSM, &w.M, &w.N, &w.ElementSize, &w.RowLanes, &w.ColumnGroups, &w.Stage, &w.Sheet, &w.Resident, &w.nanoseconds)
		if err != nil {
			t.Fatalf("%s, line %d: %v", file, i+2, err)
		}
		alone := timedShape{perSM, []timedTile{w}}
		if last := len(shapes) - 1; last >= 0 && shapes[last].perSM == perSM && shapes[last].problem() == alone.problem() {
			shapes[last].ways = append(shapes[last].ways, w)
		} else {
			shapes = append(shapes, alone)
		}
	}
	return shapes
}

// regret is how much slower the way that costs least is than the fastest: 0.1 for a tenth.
func (s timedShape) regret(c tileCosts) float64 {
	chosen := slices.MinFunc(s.ways, func(a, b timedTile) int { return cmp.Compare(c.of(a.Tile, s.perSM), c.of(b.Tile, s.perSM)) })
	fastest := slices.MinFunc(s.ways, func(a, b timedTile) int { return cmp.Compare(a.nanoseconds, b.nanoseconds) })
	return chosen.nanoseconds/fastest.nanoseconds - 1
}

func regrets(shapes []timedShape, c tileCosts) (each []float64) {
	for _, s := range shapes {
		each = append(each, s.regret(c))
	}
	return each
}

func (c *tileCosts) fields() []*float64 {
	return []*float64{
		&c.rowCost, &c.shuffleCost, &c.selectCost, &c.stepCost, &c.stageCost, &c.entryCost, &c.sheetCost, &c.spillFactor,
		&c.stepWait, &c.shuffleWait, &c.barrierWait, &c.entryWait,
	}
}

// typicalLaunch is a first guess at the cost of a launch, which changes no choice
// but is part of every time.
const typicalLaunch = 5000

// costsAt multiplies each of h100Costs, and last the launch, by e to the power of
// its unknown. That keeps them positive.
func costsAt(unknowns []float64) (c tileCosts, launch float64) {
	c, launch = h100Costs, typicalLaunch
	for i, field := range append(c.fields(), &launch) {
		*field *= math.Exp(unknowns[i])
	}
	return c, launch
}

// misfits are log(time / (launch + cost)) for each way, less the mean for its
// shape: only the ratios between the ways of one shape decide a choice.
func misfits(shapes []timedShape, unknowns []float64) (all []float64) {
	c, launch := costsAt(unknowns)
	for _, s := range shapes {
		logs := make([]float64, len(s.ways))
		for i, w := range s.ways {
			logs[i] = math.Log(w.nanoseconds / (launch + c.of(w.Tile, s.perSM)))
		}
		floats.AddConst(-stat.Mean(logs, nil), logs)
		all = append(all, logs...)
	}
	return all
}

// fitTileCosts minimises the squares of the misfits by the Levenberg–Marquardt
// method. It starts from h100Costs, so a cost on which no time depends stays as it is.
func fitTileCosts(t *testing.T, shapes []timedShape) tileCosts {
	t.Helper()
	const iterations = 40
	x := make([]float64, len(h100Costs.fields())+1)
	residual, damping := misfits(shapes, x), 1.0
	for range iterations {
		// The step solves [J; damping·I]·step = [residual; 0] by least squares.
		m, n := len(residual), len(x)
		system, right := mat.NewDense(m+n, n, nil), mat.NewVecDense(m+n, slices.Concat(residual, make([]float64, n)))
		fd.Jacobian(system.Slice(0, m, 0, n).(*mat.Dense), func(y, at []float64) { copy(y, misfits(shapes, at)) }, x, nil)
		for j := range n {
			system.Set(m+j, j, damping)
		}
		var step mat.VecDense
		if err := step.SolveVec(system, right); err != nil {
			t.Fatal(err)
		}
		next := floats.SubTo(make([]float64, n), x, step.RawVector().Data)
		if tried := misfits(shapes, next); floats.Norm(tried, 2) < floats.Norm(residual, 2) {
			x, residual, damping = next, tried, max(damping/2, 1e-3)
		} else {
			damping *= 4
		}
	}
	c, _ := costsAt(x)
	return c
}

// TestFitTileCosts prints the fitted costs, and the regret of choosing by them.
// "Held out" judges each shape by a fit to the others.
func TestFitTileCosts(t *testing.T) {
	if *tileTimesFile == "" {
		t.Skip("it only prints a fit; name the times with -tile-times")
	}
	shapes := readTileTimes(t, *tileTimesFile)
	fitted := fitTileCosts(t, shapes)
	fmt.Printf("in use: %+.3v\nfitted: %+.3v\n\n", h100Costs, fitted)

	inUse, ofFit, heldOut := regrets(shapes, h100Costs), regrets(shapes, fitted), make([]float64, len(shapes))
	const line = "%-30v %7.1f%% %7.1f%% %7.1f%%\n"
	fmt.Printf("%-30s %8s %8s %8s\n", "regret", "in use", "fitted", "held out")
	for i, s := range shapes {
		heldOut[i] = s.regret(fitTileCosts(t, slices.Concat(shapes[:i], shapes[i+1:])))
		fmt.Printf(line, s, 100*inUse[i], 100*ofFit[i], 100*heldOut[i])
	}
	fmt.Printf(line, "mean", 100*stat.Mean(inUse, nil), 100*stat.Mean(ofFit, nil), 100*stat.Mean(heldOut, nil))
	fmt.Printf(line, "worst", 100*slices.Max(inUse), 100*slices.Max(ofFit), 100*slices.Max(heldOut))
}

// The times here are computed from known costs, each twice or half the one in use.
func TestFitRecoversKnownTileCosts(t *testing.T) {
	known := h100Costs
	for i, field := range known.fields() {
		*field *= []float64{0.5, 2}[i%2]
	}
	var shapes []timedShape
	for _, p := range []struct{ perSM, m, n, size int }{{256, 8, 8, 4}, {1, 16, 16, 8}, {16, 64, 8, 4}, {4, 16, 64, 4}, {4, 240, 12, 4}} {
		s := timedShape{perSM: p.perSM}
		for _, tile := range tilesFor(Tile{M: p.m, N: p.n, ElementSize: p.size}, p.perSM, Profiles["h100"]) {
			s.ways = append(s.ways, timedTile{tile, 0.3 * (8000 + known.of(tile, p.perSM))})
		}
		shapes = append(shapes, s)
	}
	fitted := fitTileCosts(t, shapes)
	for i, field := range fitted.fields() {
		if math.Abs(*field / *known.fields()[i] - 1) > 0.01 {
			t.Fatalf("fitted %+.3v, want %+.3v", fitted, known)
		}
	}
	if before, after := slices.Max(regrets(shapes, h100Costs)), slices.Max(regrets(shapes, fitted)); before == 0 || after > 1e-3 {
		t.Errorf("the worst regret is %.3g by the wrong costs and %.3g by the fitted; want some, and none", before, after)
	}
}
