// Package toymodel is a small GoMLX model on which to compare optimizers in a
// second or two. Like its parent, it is outside the compatibility promise.
//
// A network with two hidden layers learns to imitate a random one. Its inputs
// are correlated, as real features are, so no scaling of single weights can
// even out the curvature of its loss.
package toymodel

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/qrmlx"
)

const (
	features, hidden, outputs = 16, 16, 8
	batchSize                 = 64
	// featureDecades is the spread of the inputs' principal components.
	featureDecades = 2
	// teacherGain keeps the teacher mild enough to be learnt closely.
	teacherGain = 0.6
	maxSteps    = 1 << 16
)

// Result is the outcome of a training run.
type Result struct {
	// Losses has the mean squared error of each step, on data not seen before.
	Losses []float64
	// Model holds the weights and the optimizer's state.
	Model *mlcontext.Context
}

// FinalLoss is the mean of the last tenth of the losses.
func (r Result) FinalLoss() float64 {
	last := r.Losses[len(r.Losses)*9/10:]
	var sum float64
	for _, loss := range last {
		sum += loss
	}
	return sum / float64(len(last))
}

// Train makes some steps with an optimizer, such as optimizers.Adam().Done() or
// [qrmlx.NewSOAP], at a learning rate that falls evenly from the one given to
// zero. The seed chooses the data, the teacher and the first weights.
func Train(ctx context.Context, backend backends.Backend, optimizer optimizers.Interface, learningRate float64, steps int, seed uint64) (Result, error) {
	if backend == nil || optimizer == nil || steps < 1 || steps > maxSteps {
		return Result{}, fmt.Errorf("%w: training needs a back end, an optimizer and 1 to %d steps", qrlib.ErrOption, maxSteps)
	}
	random := source{seed: seed << 32}
	mixing := random.tensor(features, features, matgen.Spec{Family: matgen.RandSVD, Cond: featureDecades})
	teacher, student := random.network(teacherGain), random.network(1)
	result := Result{Model: mlcontext.New()}
	step, err := mlcontext.NewExec(backend, result.Model, func(model *mlcontext.Context, sources, rate *graph.Node) *graph.Node {
		g := sources.Graph()
		target, prediction := sources, graph.MatMul(sources, graph.Const(g, mixing))
		for i := range student {
			if i > 0 {
				target, prediction = graph.Tanh(target), graph.Tanh(prediction)
			}
			target = graph.MatMul(target, graph.Const(g, teacher[i]))
			prediction = graph.MatMul(prediction, model.VariableWithValue(fmt.Sprint("layer", i), student[i]).ValueGraph(g))
		}
		loss := graph.ReduceAllMean(graph.Square(graph.Sub(prediction, target)))
		optimizers.LearningRateVar(model, dtypes.Float32, learningRate).SetValueGraph(rate)
		optimizer.UpdateGraph(model, g, loss)
		return loss
	})
	if err != nil {
		return result, err
	}
	defer step.Finalize()
	for i := range steps {
		sources := random.tensor(batchSize, features, matgen.Spec{})
		if err := cmp.Or(random.err, ctx.Err()); err != nil {
			return result, err
		}
		loss, err := step.Exec1(sources, float32(learningRate*(1-float64(i)/float64(steps))))
		if soap, ok := optimizer.(*qrmlx.SOAP); ok && err == nil {
			err = soap.AfterStep(ctx, result.Model)
		}
		if err != nil {
			return result, err
		}
		result.Losses = append(result.Losses, float64(tensors.ToScalar[float32](loss)))
	}
	return result, nil
}

// source makes one random matrix after another, and keeps its first error.
type source struct {
	seed uint64
	err  error
}

func (s *source) tensor(m, n int, spec matgen.Spec) *tensors.Tensor {
	s.seed++
	spec.Seed = s.seed
	a, err := matgen.Generate[float32](qrlib.Shape{Batch: 1, M: m, N: n}, spec)
	if s.err = cmp.Or(s.err, err); err != nil {
		return nil
	}
	return tensors.FromFlatDataAndDimensions(a.Data, m, n)
}

// network makes the weights of three layers.
func (s *source) network(gain float64) []*tensors.Tensor {
	layer := func(in, out int) *tensors.Tensor {
		return s.tensor(in, out, matgen.Spec{Scale: gain / math.Sqrt(float64(in))})
	}
	return []*tensors.Tensor{layer(features, hidden), layer(hidden, hidden), layer(hidden, outputs)}
}
