package puzzle

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/notebooks/kernel"
)

// factored gives H and tau of a row-major matrix, by LAPACK's geqr2 in float64.
func factored(a []float32, columns int) (h, tau []float64) {
	h, tau = widen(a), make([]float64, columns)
	lapack.Implementation{}.Dgeqr2(len(a)/columns, columns, h, columns, tau, make([]float64, columns))
	return h, tau
}

// factoring is a trial that leaves H in a, and tau beside it.
func factoring(name string, a []float32, columns int, launch func(a, tau []float32) kernel.Call) trial {
	tau := blank(columns)
	wantH, wantTau := factored(a, columns)
	return trial{name, launch(a, tau), []output{{"a", columns, a, wantH}, {name: "tau", got: tau, want: wantTau}}}
}

func withZeroColumn(a []float32, columns, zero int) []float32 {
	for i := zero; i < len(a); i += columns {
		a[i] = 0
	}
	return a
}

// Reflector has a warp turn a vector into beta and the tail of its reflector.
var Reflector = Puzzle{
	name: "reflector",
	deal: vectorDeal("x: lane 0 has the pivot, and the lanes stride along the tail", 50, func(i int) (int, int) {
		if i == 0 {
			return 1, 0
		}
		return 0, (i - 1) % warp
	}),
	trials: func() []trial {
		reflect := func(name string, x []float32) trial {
			t := factoring(name, x, 1, func(x, tau []float32) kernel.Call { return call(1, warp, x, tau, len(x)) })
			t.outputs[0].name, t.outputs[0].columns = "x", 0
			return t
		}
		return []trial{
			reflect("n = 50", numbers(50, 4)), reflect("n = 300", numbers(300, 4)),
			reflect("x = (3, 4)", []float32{3, 4}), reflect("x = (−3, 4)", []float32{-3, 4}),
			reflect("x = (2, 0, 0)", []float32{2, 0, 0}), reflect("x = (0, 0, 0)", []float32{0, 0, 0}),
		}
	},
}

// Reflect has four warps apply a reflector to a matrix of at most 32 columns.
var Reflect = Puzzle{
	name: "reflect",
	deal: matrixDeal("a: a lane for each column, and the warps (colours) take turns at the rows", 6, 20, func(i, j int) (int, int) { return i % 4, i%4*warp + j }),
	trials: func() []trial {
		apply := func(m, n int) trial {
			v, a := numbers(m, 5), numbers(m*n, 6)
			wide := widen(v)
			tau := float32(2 / floats.Dot(wide, wide))
			want, column := mat.NewDense(m, n, widen(a)), mat.NewVecDense(m, wide)
			var w mat.VecDense
			w.MulVec(want.T(), column)
			want.RankOne(want, -float64(tau), column, &w)
			return trial{fmt.Sprintf("%d×%d", m, n), call(1, 128, a, v, tau, m, n), []output{{"a", n, a, want.RawMatrix().Data}}}
		}
		return []trial{apply(6, 20), apply(101, 32), apply(3, 1)}
	},
}

// Project has a warp's tensor core form W = VᵀC, for V of m×16 and C of m×8.
var Project = Puzzle{
	name: "project",
	deal: matrixDeal("V: the lane that loads each entry; every eight rows make one product", 8, 16, func(i, j int) (int, int) { return 0, j%8*4 + i%4 }),
	trials: each(func(m int) trial {
		v, c, w := numbers(m*16, 7), numbers(m*8, 8), blank(16*8)
		var want mat.Dense
		want.Mul(mat.NewDense(m, 16, widen(v)).T(), mat.NewDense(m, 8, widen(c)))
		return trial{fmt.Sprint("m = ", m), call(1, warp, v, c, w, m), []output{{"w", 8, w, want.RawMatrix().Data}}}
	}, 8, 16, 200),
}

// RegisterQR has a warp factor a matrix of at most 32 rows and of 8 columns.
var RegisterQR = Puzzle{
	name: "register QR",
	deal: matrixDeal("a: a lane for each row, which it keeps in registers", 10, 8, func(i, _ int) (int, int) { return 0, i }),
	trials: func() []trial {
		factor := func(name string, a []float32) trial {
			return factoring(name, a, 8, func(a, tau []float32) kernel.Call { return call(1, warp, a, tau, len(a)/8) })
		}
		return []trial{
			factor("10×8", numbers(10*8, 9)), factor("32×8", numbers(32*8, 9)), factor("8×8", numbers(8*8, 9)),
			factor("a zero column", withZeroColumn(numbers(20*8, 9), 8, 2)),
		}
	},
}

// panels is a trial of custom_panel on a batch of two.
func panels(name string, a []float32, width int) trial {
	half := len(a) / 2
	firstH, firstTau := factored(a[:half], width)
	secondH, secondTau := factored(a[half:], width)
	tau := blank(2 * width)
	return trial{name, call(2, 256, kernel.Panel{H: a, Tau: tau, Rows: half / width, Width: width}), []output{
		{"a", width, a[:half], firstH}, {name: "tau", got: tau[:width], want: firstTau},
		{"next a", width, a[half:], secondH}, {name: "next tau", got: tau[width:], want: secondTau},
	}}
}

func panelTrials() []trial {
	return []trial{
		panels("10×6", numbers(2*10*6, 10), 6), panels("100×32", numbers(2*100*32, 10), 32), panels("5×5", numbers(2*5*5, 10), 5),
		panels("a zero column", withZeroColumn(numbers(2*40*7, 10), 7, 3), 7),
	}
}

var panelDeal = matrixDeal("a: a lane for each column, and the eight warps take turns at the rows", 10, 6, func(i, j int) (int, int) { return i % 8, i%8*warp + j })

// Panel is the library's custom_panel, for panels at most 32 wide.
var Panel = Puzzle{name: "panel", deal: panelDeal, trials: panelTrials}

// AnyPanel is [Panel] with heights on both sides of what 32 KiB of shared memory can hold.
var AnyPanel = Puzzle{
	name: "your CUDA panel",
	deal: panelDeal,
	trials: func() []trial {
		return slices.Concat(panelTrials(), each(func(rows int) trial {
			return panels(fmt.Sprintf("%d×32", rows), numbers(2*rows*32, 11), 32)
		}, 224, 248, 249, 257)())
	},
}
