package qrmlx_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/datasets"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/qrmlx"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleQR() {
	a := tensors.FromValue([][][]float32{{{3, 1}, {4, 2}}, {{0, 1}, {2, 1}}})
	q, r, err := qrmlx.QR(context.Background(), a, qrlib.WithPositiveDiagonal())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.1f\n", q.Shape().Dimensions, r.Value())
	// Output: [2 2 2] [[[5.0 2.2] [0.0 0.4]] [[2.0 1.0] [0.0 1.0]]]
}

func ExampleFactor() {
	f := must(qrmlx.Factor(context.Background(), tensors.FromValue([][]float64{{3, 1}, {4, 2}}), qrlib.WithPositiveDiagonal()))
	fmt.Printf("%.1f\n", f.RInverse.Value())
	_, err := qrmlx.Factor(context.Background(), tensors.FromValue([][]float64{{1, 2}, {2, 4}}))
	fmt.Println(err)
	// Output:
	// [[0.2 -1.1] [0.0 2.5]]
	// QR has no gradient at matrix 0: its first 2 columns are dependent to working precision, or too small to invert
}

func ExampleAttach() {
	gradient := graph.MustNewExec(must(simplego.New("")), func(a, q, r, rInverse *graph.Node) *graph.Node {
		q, r = qrmlx.Attach(a, q, r, rInverse)
		return graph.Gradient(graph.Add(graph.ReduceAllSum(q), graph.ReduceAllSum(r)), a)[0]
	})
	a := tensors.FromValue([][]float64{{1, 2, 3}, {4, 5, 6}})
	f := must(qrmlx.Factor(context.Background(), a, qrlib.WithPositiveDiagonal()))
	fmt.Printf("%.4f\n", must(gradient.Exec1(a, f.Q, f.R, f.RInverse)).Value())
	// Output: [[-2.1543 1.2127 1.2127] [1.5693 0.7276 0.7276]]
}

// A linear model learns to swap its two inputs, in GoMLX's own training loop.
func ExampleNewSOAP() {
	backend, model := must(simplego.New("")), mlcontext.New()
	weights := model.VariableWithValue("weights", [][]float32{{1, 0}, {0.5, 1}})
	linear := func(_ *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.MatMul(inputs[0], weights.ValueGraph(inputs[0].Graph()))}
	}
	x, y := [][]float32{{1, 2}, {2, 3}, {1, 0}}, [][]float32{{2, 1}, {3, 2}, {0, 1}}
	data := must(datasets.InMemoryFromData(backend, "swap", []any{x}, []any{y})).BatchSize(3, false).Infinite(true)

	soap := qrmlx.NewSOAP(backend)
	soap.LearningRate = 0.02
	loop := train.NewLoop(train.NewTrainer(backend, model, linear, losses.MeanSquaredError, soap, nil, nil))
	soap.Join(context.Background(), loop)
	metrics := must(loop.RunSteps(data, 200))

	fmt.Println("loss under 0.01:", tensors.ToScalar[float32](metrics[0]) < 0.01)
	for _, statistics := range must(soap.Statistics(model)) {
		fmt.Println(statistics.Shape)
	}
	// Output:
	// loss under 0.01: true
	// 1×2×2
	// 1×2×2
}

// A loop of one's own calls AfterStep itself.
func ExampleSOAP_AfterStep() {
	backend, model := must(simplego.New("")), mlcontext.New()
	weights := model.VariableWithValue("weights", [][]float32{{1, 2, 3}, {4, 5, 6}})
	soap := qrmlx.NewSOAP(backend)
	soap.LearningRate = 0.1
	step := mlcontext.MustNewExec(backend, model, func(model *mlcontext.Context, g *graph.Graph) *graph.Node {
		loss := graph.ReduceAllSum(graph.Square(weights.ValueGraph(g)))
		soap.UpdateGraph(model, g, loss)
		return loss
	})
	var history []float32
	for range 100 {
		history = append(history, tensors.ToScalar[float32](must(step.Exec1())))
		if err := soap.AfterStep(context.Background(), model); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(history[0], history[99] < history[0]/10)
	// Output: 91 true
}
