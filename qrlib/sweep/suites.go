package sweep

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// Suites lists the names that [Suite] takes.
func Suites() []string {
	return []string{"ranked", "shapes", "cpu", "ladder", "cliffs", "hard", "solves", "cpu-solves"}
}

// Suite returns a standard grid, whose lists can then be changed:
//
//   - ranked: the twelve cases of GPU MODE's qr_v2 contest;
//   - shapes: tiny, large, tall and wide matrices, for both operations;
//   - cpu: square matrices in batches of about 0.1 s, on one thread and on all;
//   - ladder: every variant on the ranked shapes;
//   - cliffs: the ranked and the other shapes, each between its neighbours, which
//     have one row and column less and more;
//   - hard: five shapes, each with every family of input;
//   - solves: pivoting and least squares beside the factorization, in a GPU's sizes;
//   - cpu-solves: pivoting, a rank-deficient solve and a wide one, in a CPU's sizes.
func Suite(name string) (Grid, error) {
	switch name {
	case "ranked":
		return Grid{rows: rankedRows()}, nil
	case "shapes":
		return Grid{rows: shapeRows(), Ops: []string{OpFactor, OpQR}}, nil
	case "cpu":
		return Grid{
			rows: cpuRows(), perThread: true,
			DTypes: []string{Float32, Float64}, Threads: slices.Compact([]int{1, runtime.GOMAXPROCS(0)}),
		}, nil
	case "ladder":
		g := Grid{rows: denseRankedRows()}
		for _, v := range qrlib.Variants() {
			g.Variants = append(g.Variants, v.Name)
		}
		return g, nil
	case "cliffs":
		rows := append(denseRankedRows(), shapeRows()...)
		return Grid{rows: vary(rows, []int{-1, 0, 1}, func(c *Case, step int) { c.M, c.N = c.M+step, c.N+step })}, nil
	case "hard":
		return Grid{rows: hardRows()}, nil
	case "solves":
		return Grid{rows: solveRows(), Ops: slices.Clone(solverOps)}, nil
	case "cpu-solves":
		return Grid{rows: []Case{
			{Op: OpPivot, Batch: 1, M: 2000, N: 2000}, {Op: OpSolveRepeated, Batch: 1, M: 2000, N: 2000}, {Op: OpSolve, Batch: 1, M: 1000, N: 4000},
		}}, nil
	}
	return Grid{}, fmt.Errorf("%w: unknown suite %q; choose from %s", qrlib.ErrOption, name, strings.Join(Suites(), ", "))
}

func rankedRows() []Case {
	row := func(batch, n int, family matgen.Family, cond float64) Case {
		return Case{Batch: batch, M: n, N: n, Family: string(family), Cond: cond}
	}
	return []Case{
		row(20, 32, matgen.Dense, 1),
		row(40, 176, matgen.Dense, 1),
		row(40, 352, matgen.Dense, 1),
		row(640, 512, matgen.Dense, 2),
		row(640, 512, matgen.Mixed, 2),
		row(640, 512, matgen.RankDef, 0),
		row(640, 512, matgen.Clustered, 0),
		row(60, 1024, matgen.Dense, 2),
		row(60, 1024, matgen.Mixed, 2),
		row(60, 1024, matgen.NearRank, 0),
		row(8, 2048, matgen.Dense, 1),
		row(2, 4096, matgen.Dense, 1),
	}
}

func denseRankedRows() []Case {
	return slices.DeleteFunc(rankedRows(), func(c Case) bool { return c.Family != string(matgen.Dense) })
}

func denseRows(shapes [][3]int) []Case {
	rows := make([]Case, len(shapes))
	for i, s := range shapes {
		rows[i] = Case{Batch: s[0], M: s[1], N: s[2]}
	}
	return rows
}

func shapeRows() []Case {
	return denseRows([][3]int{
		{100000, 8, 8}, {20000, 32, 32}, {4000, 64, 64}, {1000, 128, 128}, {256, 256, 256}, {100, 300, 300}, {24, 768, 768},
		{1, 1024, 1024}, {1, 4096, 4096}, {1, 8192, 8192},
		{1000, 512, 32}, {64, 4096, 128}, {1, 1000000, 64}, {64, 128, 1024},
	})
}

// hardRows are not graded, as scaling a column makes a matrix no harder to
// factor. The condition number of RandSVD is 1e6.
func hardRows() []Case {
	shapes := denseRows([][3]int{{640, 512, 512}, {60, 1024, 1024}, {2, 4096, 4096}, {64, 4096, 128}, {1, 1000000, 64}})
	return vary(shapes, matgen.Families(), func(c *Case, family matgen.Family) {
		c.Family = string(family)
		if family == matgen.RandSVD {
			c.Cond = 6
		}
	})
}

func solveRows() []Case {
	return denseRows([][3]int{{4000, 64, 64}, {64, 512, 512}, {1, 1024, 1024}, {1, 2048, 2048}, {1, 4096, 4096}, {1, 100000, 512}, {1, 1024, 2048}})
}

// cpuRows are one thread's share: what OpenBLAS does in about 0.1 s on an AVX2 core.
func cpuRows() []Case {
	return denseRows([][3]int{{75000, 8, 8}, {9000, 32, 32}, {340, 176, 176}, {80, 352, 352}, {24, 512, 512}, {3, 1024, 1024}, {1, 2048, 2048}})
}
