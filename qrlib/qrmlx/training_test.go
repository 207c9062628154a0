package qrmlx

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/context/checkpoints"
	"github.com/gomlx/gomlx/pkg/ml/datasets"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
)

// fit makes so many calls of a trainer of a 3×2 linear map, which accumulates
// the gradients of several calls if asked to. It returns the map.
func fit(t *testing.T, model *mlcontext.Context, optimizer optimizers.Interface, calls, accumulated int) []float32 {
	t.Helper()
	linear := func(model *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
		w := model.In("layer").Checked(false).VariableWithValue("w", [][]float32{{0.5, -1}, {0.25, 2}, {1, 0}})
		return []*graph.Node{graph.MatMul(inputs[0], w.ValueGraph(inputs[0].Graph()))}
	}
	x, y := [][]float32{{1, 2, 0}, {0, 1, 3}, {2, -1, 1}, {1, 1, 1}}, [][]float32{{1, 0}, {0, 1}, {2, 2}, {-1, 3}}
	data, err := datasets.InMemoryFromData(pureGo(t), "points", []any{x}, []any{y})
	check(t, err)
	trainer := train.NewTrainer(pureGo(t), model, linear, losses.MeanSquaredError, optimizer, nil, nil)
	if accumulated > 1 {
		check(t, trainer.AccumulateGradients(accumulated))
	}
	loop := train.NewLoop(trainer)
	if soap, ok := optimizer.(*SOAP); ok {
		soap.Join(t.Context(), loop)
	}
	_, err = loop.RunSteps(data.BatchSize(len(x), false).Infinite(true), calls)
	check(t, err)
	return flat[float32](model.GetVariableByScopeAndName("/layer", "w").MustValue())
}

func TestAccumulatedGradientsTrainAsSingleOnes(t *testing.T) {
	// Every call sees the same points, so the mean of several gradients is the one gradient.
	want := fit(t, mlcontext.New(), NewSOAP(pureGo(t)), 12, 1)
	for _, accumulated := range []int{2, 4} {
		if got := fit(t, mlcontext.New(), NewSOAP(pureGo(t)), 12*accumulated, accumulated); !near(got, want, 1e-5) {
			t.Errorf("accumulating %d gives %v, want %v", accumulated, got, want)
		}
	}
}

func TestTheContextSetsTheLearningRateAsForAdam(t *testing.T) {
	withRate := func() *mlcontext.Context {
		model := mlcontext.New()
		model.SetParam(optimizers.ParamLearningRate, 0.25)
		return model
	}
	// SOAP's first step is Adam's.
	soap := NewSOAP(pureGo(t))
	if got, want := fit(t, withRate(), soap, 1, 1), fit(t, withRate(), optimizers.Adam().Done(), 1, 1); !near(got, want, 1e-5) {
		t.Errorf("the context's rate gives %v, want %v", got, want)
	}
	soap.LearningRate = 0.5
	if got, want := fit(t, withRate(), soap, 1, 1), fit(t, withRate(), optimizers.Adam().LearningRate(0.5).Done(), 1, 1); !near(got, want, 1e-5) {
		t.Errorf("the optimizer's own rate gives %v, want %v", got, want)
	}
}

func TestOneRefreshSortsTheAxes(t *testing.T) {
	soap, model := NewSOAP(pureGo(t)), mlcontext.New()
	fit(t, model, soap, 1, 1)
	b := basesOf(model)[0]
	check(t, b.statistics.SetValue(tensors.FromValue([][]float32{{1, 0, 0}, {0, 9, 0}, {0, 0, 4}})), b.axes.SetValue(identity(3)))
	check(t, b.variance.SetValue(tensors.FromValue([][]float32{{1, 1}, {9, 9}, {4, 4}})))
	check(t, soap.refresh(t.Context(), []basis{b}))
	if got := flat[float32](b.axes.MustValue()); !near(got, []float32{0, 0, 1, 1, 0, 0, 0, 1, 0}, 1e-6) {
		t.Errorf("the axes are %v", got)
	}
	if got := flat[float32](b.variance.MustValue()); !near(got, []float32{9, 9, 4, 4, 1, 1}, 1e-5) {
		t.Errorf("the variances %v did not follow their axes", got)
	}
}

// loadReleased loads a checkpoint that commit 1824962 saved after fit had made
// 12 calls, with the default SOAP.
func loadReleased(t *testing.T) (*mlcontext.Context, *checkpoints.Handler) {
	t.Helper()
	dir, model := t.TempDir(), mlcontext.New()
	check(t, os.CopyFS(dir, os.DirFS("testdata/released")))
	handler, err := checkpoints.Build(model).Dir(dir).Done()
	check(t, err)
	return model, handler
}

// What commit 1824962 gave at that checkpoint, and after one more step.
var (
	releasedStatistics = [][]float32{{3.5411093, -3.0398283, 2.2742562, -3.0398283, 4.480362, 0.5464667, 2.2742562, 0.5464667, 4.798178}, {5.295273, -0.4484048, -0.4484048, 7.5243773}}
	releasedNextStep   = []float32{0.4868462, -0.96410555, 0.22757578, 1.9606031, 0.95291895, 0.01329172}
)

func TestAReleasedCheckpointOpensWhole(t *testing.T) {
	for _, accumulated := range []int{1, 2} {
		model, handler := loadReleased(t)
		if got := fit(t, model, NewSOAP(pureGo(t)), accumulated, accumulated); !near(got, releasedNextStep, 1e-6) {
			t.Errorf("the next step gives %v, want %v", got, releasedNextStep)
		}
		for name := range handler.LoadedVariables() {
			if strings.Contains(name, soapScope) {
				t.Errorf("%s was not used", name)
			}
		}
	}
}

func TestStatisticsSeeALoadedCheckpoint(t *testing.T) {
	model, _ := loadReleased(t)
	soap := NewSOAP(pureGo(t))
	got, err := soap.Statistics(model)
	check(t, err)
	if len(got) != 2 || !slices.Equal(got[0].Data, releasedStatistics[0]) || !slices.Equal(got[1].Data, releasedStatistics[1]) {
		t.Errorf("got %v, want %v", got, releasedStatistics)
	}
	if got := fit(t, model, soap, 1, 1); !near(got, releasedNextStep, 1e-6) {
		t.Errorf("the next step gives %v, want %v", got, releasedNextStep)
	}
}

func TestClearForgetsALoadedCheckpoint(t *testing.T) {
	model, _ := loadReleased(t)
	soap := NewSOAP(pureGo(t))
	check(t, soap.Clear(model))
	fresh := mlcontext.New()
	fresh.In("layer").VariableWithValue("w", model.GetVariableByScopeAndName("/layer", "w").MustValue().Value())
	if got, want := fit(t, model, soap, 3, 1), fit(t, fresh, NewSOAP(pureGo(t)), 3, 1); !slices.Equal(got, want) {
		t.Errorf("after Clear, training gives %v; from no state, %v", got, want)
	}
}

func TestStateBehindASecondHandlerIsNotMissed(t *testing.T) {
	model, _ := loadReleased(t)
	_, err := checkpoints.Build(model).Dir(t.TempDir()).Done()
	check(t, err)
	for range 2 {
		if err := NewSOAP(pureGo(t)).Clear(model); err == nil {
			t.Error("Clear passed over state that it cannot list")
		}
	}
}
