package qrmlx

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
)

// stepper returns a model with a weight of each rank, and a function that makes
// one step on the loss Σ scale·sin(w + 1).
func stepper(t *testing.T, optimizer optimizers.Interface) (*mlcontext.Context, func(scale float32) error) {
	t.Helper()
	model := mlcontext.New()
	weights := []*mlcontext.Variable{
		model.VariableWithValue("scalar", float32(0.3)), model.VariableWithValue("bias", gaussian[float32](t, 1, 3)),
		model.In("layer").VariableWithValue("matrix", gaussian[float32](t, 2, 5, 3)), model.VariableWithValue("kernel", gaussian[float32](t, 3, 2, 2, 3)),
	}
	e, err := mlcontext.NewExec(pureGo(t), model, func(model *mlcontext.Context, scale *graph.Node) *graph.Node {
		loss := graph.ZerosLike(scale)
		for _, w := range weights {
			loss = graph.Add(loss, graph.Mul(scale, graph.ReduceAllSum(graph.Sin(graph.OnePlus(w.ValueGraph(scale.Graph()))))))
		}
		optimizer.UpdateGraph(model, scale.Graph(), loss)
		return loss
	})
	check(t, err)
	return model, func(scale float32) error {
		_, err := e.Exec(scale)
		return err
	}
}

func TestSOAPWithoutRefreshesIsAdam(t *testing.T) {
	soap := NewSOAP(pureGo(t))
	soap.LearningRate, soap.Beta1, soap.WeightDecay = 0.05, 0.8, 0.1
	got, stepSOAP := stepper(t, soap)
	want, stepAdam := stepper(t, optimizers.Adam().LearningRate(0.05).Betas(0.8, soap.Beta2).Epsilon(soap.Epsilon).WeightDecay(0.1).Done())
	for range 10 {
		check(t, stepSOAP(1), stepAdam(1))
	}
	for v := range want.IterVariables() {
		if v.Trainable && !v.MustValue().InDelta(got.GetVariableByScopeAndName(v.Scope(), v.Name()).MustValue(), 1e-5) {
			t.Errorf("%s differs", v.ScopeAndName())
		}
	}
	check(t, soap.Clear(got))
	if left := basesOf(got); len(left) > 0 {
		t.Errorf("Clear left %d bases", len(left))
	}
}

func dense(t *testing.T, x *tensors.Tensor) *mat.Dense {
	t.Helper()
	a := mat.NewDense(x.Shape().Dim(0), x.Shape().Dim(1), nil)
	for i, value := range flat[float32](x) {
		a.RawMatrix().Data[i] = float64(value)
	}
	return a
}

func TestRefreshesFindTheEigenbases(t *testing.T) {
	eachDevice(t, func(t *testing.T, on qrlib.Option) {
		soap := NewSOAP(pureGo(t))
		soap.LearningRate, soap.Every, soap.MaxDimension, soap.Options = 0, 1, 4, []qrlib.Option{on}
		model, step := stepper(t, soap)
		for range 120 {
			check(t, step(1))
			variance := basesOf(model)[0].variance
			before := mat.Sum(dense(t, variance.MustValue()))
			check(t, soap.AfterStep(t.Context(), model))
			if after := mat.Sum(dense(t, variance.MustValue())); math.Abs(after-before) > 1e-5*before {
				t.Fatalf("a refresh changed the total variance from %g to %g", before, after)
			}
		}
		// The matrix's five rows are over MaxDimension.
		statistics, err := soap.Statistics(model)
		if err != nil || len(statistics) != 3 {
			t.Fatalf("got %d statistics, %v", len(statistics), err)
		}
		for _, b := range basesOf(model) {
			var rotated mat.Dense
			q := dense(t, b.axes.MustValue())
			rotated.Product(q.T(), dense(t, b.statistics.MustValue()), q)
			if diagonal := mat.DenseCopyOf(rotated.DiagView()); !mat.EqualApprox(&rotated, diagonal, 1e-4) {
				t.Errorf("%s does not diagonalise its statistics:\n%.2g", b.axes.ScopeAndName(), mat.Formatted(&rotated))
			}
		}
	})
}

func TestSOAPOnZeroTinyAndBrokenGradients(t *testing.T) {
	soap := NewSOAP(pureGo(t))
	model, step := stepper(t, soap)
	if err := soap.AfterStep(t.Context(), model); err == nil {
		t.Error("a refresh before any step gave no error")
	}
	for _, scale := range []float32{0, 1e-11, 1e-20} {
		check(t, step(scale), soap.AfterStep(t.Context(), model))
		for _, b := range basesOf(model) {
			var gram mat.Dense
			q := dense(t, b.axes.MustValue())
			if gram.Mul(q.T(), q); !mat.EqualApprox(&gram, dense(t, identity(q.RawMatrix().Rows)), 2e-6) {
				t.Errorf("gradients of %g: %s is not orthogonal", scale, b.axes.ScopeAndName())
			}
		}
	}
	check(t, step(float32(math.NaN())))
	if err := soap.AfterStep(t.Context(), model); !errors.As(err, new(*qrlib.MatrixError)) {
		t.Errorf("NaN gradients: got %v", err)
	}
	soap.Every = 0
	if _, step := stepper(t, soap); step(1) == nil || !strings.Contains(soap.AfterStep(t.Context(), model).Error(), "every 0 steps") {
		t.Error("Every = 0 was accepted")
	}
}
