package qrmlx

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/qrlab/qrlab/qrlib"
)

// Attach ties factors to the node a that they were computed from. It returns
// nodes with the values of q and r, through which a gradient flows back to a,
// be it tall or wide. The last three arguments are graph inputs, fed with the
// result of [Factor] on a's value. Second derivatives are not provided.
//
// Like all of GoMLX's graph building, it reports bad shapes by a panic, which
// the graph's Exec turns into an error.
func Attach(a, q, r, rInverse *graph.Node) (attachedQ, attachedR *graph.Node) {
	requireFactorShapes(a, q, r, rInverse)
	q, r, rInverse = graph.StopGradient(q), graph.StopGradient(r), graph.StopGradient(rInverse)
	a = graph.ConvertDType(a, q.DType())
	k, n := r.Shape().Dim(-2), r.Shape().Dim(-1)

	// Differentiate A = Q·R. With X = dA₁·R₁⁻¹ on the first K columns, QᵀX is the
	// skew matrix Ω = QᵀdQ plus an upper triangular one, so
	//
	//	dQ = X + Q·(Ω − QᵀX),  dR = QᵀdA − Ω·R.
	//
	// The two functions run these backwards, from a factor's adjoint to A's.
	throughOmega := func(adjoint *graph.Node) *graph.Node {
		return graph.TakeLowerTriangular(graph.Sub(adjoint, transposed(adjoint)), -1)
	}
	fromQ := func(_, adjoint *graph.Node) *graph.Node {
		b := graph.MatMul(transposed(q), adjoint)
		return graph.MatMul(graph.Add(adjoint, graph.MatMul(q, graph.Sub(throughOmega(b), b))), transposed(rInverse))
	}
	fromR := func(_, padded *graph.Node) *graph.Node {
		adjoint := graph.TakeUpperTriangular(first(padded, -2, k), 0)
		turn := graph.MatMul(throughOmega(graph.MatMul(adjoint, transposed(r))), transposed(rInverse))
		if n > k {
			turn = graph.Concatenate([]*graph.Node{turn, graph.ZerosLike(first(r, -1, n-k))}, -1)
		}
		return graph.MatMul(q, graph.Sub(adjoint, turn))
	}

	// This is zero, and has the gradient of A: adding it changes no value.
	carrier := graph.Sub(a, graph.StopGradient(a))
	return graph.Add(q, graph.IdentityWithCustomGradient(first(carrier, -1, k), fromQ)),
		graph.Add(r, first(graph.IdentityWithCustomGradient(carrier, fromR), -2, k))
}

// first keeps the first count places of an axis.
func first(x *graph.Node, axis, count int) *graph.Node {
	return graph.SliceAxis(x, axis, graph.AxisRange(0, count))
}

func transposed(x *graph.Node) *graph.Node { return graph.Transpose(x, x.Rank()-2, x.Rank()-1) }

func requireFactorShapes(a, q, r, rInverse *graph.Node) {
	if a.Rank() >= 2 {
		leading, m, n := a.Shape().Dimensions[:a.Rank()-2], a.Shape().Dim(-2), a.Shape().Dim(-1)
		is := func(x *graph.Node, rows, columns int) bool {
			return slices.Equal(x.Shape().Dimensions, append(slices.Clone(leading), rows, columns))
		}
		if k := min(m, n); is(q, m, k) && is(r, k, n) && is(rInverse, k, k) {
			return
		}
	}
	panic(fmt.Errorf("%w: Q of %v, R of %v and R⁻¹ of %v cannot be the factors of A of %v", qrlib.ErrShape, q.Shape(), r.Shape(), rInverse.Shape(), a.Shape()))
}
