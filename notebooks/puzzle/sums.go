package puzzle

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Scale is y[i] = factor·x[i] for i < n, by blocks of 64 threads.
var Scale = Puzzle{
	name: "scale",
	deal: vectorDeal("x: a thread for each entry; each colour is a block", 100, func(i int) (int, int) { return i / 64, i % 64 }),
	trials: each(func(n int) trial {
		blocks := (n + 63) / 64
		// The arrays go on past n, so that a missing guard shows on a GPU too.
		x, y := numbers(64*blocks, 1), blank(64*blocks)
		want := slices.Repeat([]float64{math.NaN()}, len(y))
		factor := float32(n) / 4
		floats.ScaleTo(want[:n], float64(factor), widen(x[:n]))
		return trial{fmt.Sprint("n = ", n), call(blocks, 64, x, y, factor, n), []output{{name: "y", got: y, want: want}}}
	}, 100, 1, 1000),
}

// WarpSum leaves the sum of 32 numbers in every lane.
var WarpSum = Puzzle{
	name: "warp sum",
	deal: vectorDeal("x: a lane for each entry", warp, func(i int) (int, int) { return 0, i }),
	trials: each(func(seed int) trial {
		x, sum := numbers(warp, uint64(seed)+20), blank(warp)
		want := slices.Repeat([]float64{floats.Sum(widen(x))}, warp)
		return trial{fmt.Sprint("input ", seed), call(1, warp, x, sum), []output{{name: "sum", got: sum, want: want}}}
	}, 1, 2, 3),
}

// Norms has block b, of one warp, find the 2-norm of the b-th of three vectors of length n.
var Norms = Puzzle{
	name: "norms",
	deal: vectorDeal("One vector: the lanes stride along it together", 75, func(i int) (int, int) { return 0, i % warp }),
	trials: each(func(n int) trial {
		x, norm := numbers(3*n, 2), blank(3)
		var want []float64
		for vector := range slices.Chunk(widen(x), n) {
			want = append(want, floats.Norm(vector, 2))
		}
		return trial{fmt.Sprint("n = ", n), call(3, warp, x, norm, n), []output{{name: "norm", got: norm, want: want}}}
	}, 75, 5, 1000),
}

func byThread(i int) (team, thread int) { return i % 128 / warp, i % 128 }

// BlockSum leaves the sum of n numbers in each of a block's 128 threads.
var BlockSum = Puzzle{
	name: "block sum",
	deal: vectorDeal("x: the threads stride along it together; each colour is a warp", 170, byThread),
	trials: each(func(n int) trial {
		x, sum := numbers(n, 3), blank(128)
		want := slices.Repeat([]float64{floats.Sum(widen(x))}, len(sum))
		return trial{fmt.Sprint("n = ", n), call(1, 128, x, sum, n), []output{{name: "sum", got: sum, want: want}}}
	}, 170, 20, 1000),
}

// Race is one step of Gram–Schmidt on 128 entries, a −= v·(vᵀa)/(vᵀv), which takes two sums in a row.
var Race = Puzzle{
	name: "race",
	racy: true,
	deal: vectorDeal("v and a: a thread for each entry; each colour is a warp", 128, byThread),
	trials: each(func(seed int) trial {
		v, a := numbers(128, uint64(seed)), numbers(128, uint64(seed)+10)
		want, wide := widen(a), widen(v)
		floats.AddScaled(want, -floats.Dot(wide, want)/floats.Dot(wide, wide), wide)
		return trial{fmt.Sprint("input ", seed), call(1, 128, v, a), []output{{name: "a", got: a, want: want}}}
	}, 1, 2, 3),
}
