package qrmlx

import (
	"fmt"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/qrlab/qrlab/qrlib"
)

// SOAP is an optimizer for GoMLX models: Adam, run in the eigenbases of each
// weight matrix's gradient statistics G·Gᵀ and Gᵀ·G (Vyas and others, 2024).
//
// The bases are refreshed between steps: call [SOAP.Join] on the training loop,
// or [SOAP.AfterStep] after each step. Without that they stay the identity,
// and SOAP is Adam. Its state is in float32, among the model's variables, so
// checkpoints keep it. Change its fields only before the first step.
type SOAP struct {
	// LearningRate starts GoMLX's learning-rate variable, which a schedule may change.
	// While it has its default value, the context's [optimizers.ParamLearningRate] takes its place.
	LearningRate float64
	// Beta1 is the decay of the momentum. Beta2 is that of the second moment and
	// of the statistics.
	Beta1, Beta2 float64
	Epsilon      float64
	WeightDecay  float64
	// Every is the number of steps between refreshes.
	Every int
	// MaxDimension is the longest side of a weight that gets a basis. A weight of
	// more than two axes counts as a matrix whose columns are its last axis.
	MaxDimension int
	// Options are those of the batched QR.
	Options []qrlib.Option

	backend   backends.Backend
	multiply  *graph.Exec
	transport map[side]*graph.Exec
	// The latest refresh was at this value of this step counter.
	counter   *mlcontext.Variable
	refreshed int64
}

const defaultLearningRate = 3e-3

// NewSOAP returns an optimizer with the usual settings, for models on this back end.
func NewSOAP(backend backends.Backend) *SOAP {
	return &SOAP{LearningRate: defaultLearningRate, Beta1: 0.95, Beta2: 0.95, Epsilon: 1e-8, Every: 10, MaxDimension: 4096, backend: backend}
}

// The state of a weight is in a scope of its own under soapScope.
const (
	soapScope    = "/soap"
	momentumName = "momentum"
	varianceName = "variance" // in the bases
)

// side is the rows or the columns of a weight matrix.
type side string

const (
	rows    side = "rows"
	columns side = "columns"
)

func (s side) statisticsName() string { return string(s) + "_statistics" }
func (s side) basisName() string      { return string(s) + "_basis" }

// apply multiplies x, on this side, by a matrix whose columns are new axes.
func (s side) apply(x, axes *graph.Node) *graph.Node {
	if s == rows {
		return graph.MatMul(transposed(axes), x)
	}
	return graph.MatMul(x, axes)
}

func (s *SOAP) validate() error {
	switch {
	case s == nil || s.backend == nil:
		return fmt.Errorf("%w: make SOAP by NewSOAP, with a back end", qrlib.ErrOption)
	case !(s.Beta1 >= 0 && s.Beta1 < 1 && s.Beta2 >= 0 && s.Beta2 < 1):
		return fmt.Errorf("%w: SOAP's betas %g and %g must be in [0, 1)", qrlib.ErrOption, s.Beta1, s.Beta2)
	case !(s.Epsilon > 0 && s.LearningRate >= 0 && s.WeightDecay >= 0):
		return fmt.Errorf("%w: SOAP needs a positive Epsilon, and no negative LearningRate or WeightDecay", qrlib.ErrOption)
	case s.Every < 1:
		return fmt.Errorf("%w: SOAP cannot refresh every %d steps", qrlib.ErrOption, s.Every)
	}
	return nil
}

// UpdateGraph adds one step to a training graph, for [optimizers.Interface].
func (s *SOAP) UpdateGraph(model *mlcontext.Context, _ *graph.Graph, loss *graph.Node) {
	s.UpdateGraphWithGradients(model, model.BuildTrainableVariablesGradientsGraph(loss), loss.DType())
}

// UpdateGraphWithGradients is UpdateGraph for a trainer that accumulates gradients.
func (s *SOAP) UpdateGraphWithGradients(model *mlcontext.Context, gradients []*graph.Node, lossType dtypes.DType) {
	if err := s.validate(); err != nil {
		panic(err)
	}
	if len(gradients) == 0 {
		panic(fmt.Errorf("%w: the model has no trainable variable", qrlib.ErrShape))
	}
	g := gradients[0].Graph()
	var weights []*mlcontext.Variable
	for v := range model.IterVariables() {
		if v.Trainable && v.InUseByGraph(g) {
			weights = append(weights, v)
		}
	}
	if len(weights) != len(gradients) {
		panic(fmt.Errorf("%w: %d gradients for %d trainable variables", qrlib.ErrShape, len(gradients), len(weights)))
	}
	rate := graph.ConvertDType(optimizers.LearningRateVar(model, lossType, s.firstRate(model)).ValueGraph(g), dtypes.Float32)
	optimizers.IncrementGlobalStepGraph(model, g, dtypes.Int64)
	step := optimizers.IncrementGlobalStepGraph(model.InAbsPath(soapScope), g, dtypes.Float32)
	for i, w := range weights {
		optimizers.TraceNaNInGradients(model, w, gradients[i])
		gradient := optimizers.ClipNaNsInGradients(model, graph.ConvertDType(gradients[i], dtypes.Float32))
		state := model.InAbsPath(soapScope + w.ScopeAndName()).Checked(false)
		value := w.ValueGraph(g)
		change := graph.Add(s.direction(state, gradient, step), graph.MulScalar(graph.ConvertDType(value, dtypes.Float32), s.WeightDecay))
		change = graph.ConvertDType(optimizers.ClipStepByValue(model, graph.Mul(rate, change)), value.DType())
		w.SetValueGraph(optimizers.ClipNaNsInUpdates(model, value, graph.Sub(value, change)))
	}
}

// firstRate is the learning rate to start from. As for Adam, one that was chosen
// for the optimizer goes before the context's.
func (s *SOAP) firstRate(model *mlcontext.Context) float64 {
	if s.LearningRate != defaultLearningRate {
		return s.LearningRate
	}
	return mlcontext.GetParamOr(model, optimizers.ParamLearningRate, defaultLearningRate)
}

// direction updates the state of one weight, and returns Adam's step in its bases.
func (s *SOAP) direction(state *mlcontext.Context, gradient, step *graph.Node) *graph.Node {
	g, dimensions := gradient.Graph(), gradient.Shape().Dimensions
	n := 1
	if len(dimensions) > 0 {
		n = dimensions[len(dimensions)-1]
	}
	m := gradient.Shape().Size() / n
	gradient = graph.Reshape(gradient, m, n)
	average := func(name string, beta float64, x *graph.Node) *graph.Node {
		v := state.VariableWithValue(name, tensors.FromShape(x.Shape())).SetTrainable(false)
		mean := graph.Add(graph.MulScalar(v.ValueGraph(g), beta), graph.MulScalar(x, 1-beta))
		v.SetValueGraph(mean)
		return graph.Div(mean, graph.OneMinus(graph.Pow(graph.Scalar(g, dtypes.Float32, beta), step)))
	}

	var sides []side
	var bases []*graph.Node
	addSide := func(which side, x *graph.Node) {
		if order := x.Shape().Dim(0); min(m, n) > 1 && order <= s.MaxDimension {
			average(which.statisticsName(), s.Beta2, graph.MatMul(x, transposed(x)))
			sides = append(sides, which)
			bases = append(bases, state.VariableWithValue(which.basisName(), identity(order)).SetTrainable(false).ValueGraph(g))
		}
	}
	addSide(rows, gradient)
	addSide(columns, transposed(gradient))

	momentum := average(momentumName, s.Beta1, gradient)
	for i, which := range sides {
		gradient, momentum = which.apply(gradient, bases[i]), which.apply(momentum, bases[i])
	}
	direction := graph.Div(momentum, graph.AddScalar(graph.Sqrt(average(varianceName, s.Beta2, graph.Square(gradient))), s.Epsilon))
	for i, which := range sides {
		direction = which.apply(direction, transposed(bases[i]))
	}
	return graph.ReshapeWithShape(direction, shapes.Make(dtypes.Float32, dimensions...))
}

func identity(order int) *tensors.Tensor {
	flat := make([]float32, order*order)
	for i := range order {
		flat[i*order+i] = 1
	}
	return tensors.FromFlatDataAndDimensions(flat, order, order)
}

// Clear deletes the optimizer's state from a model and from the checkpoint that
// it has loaded, for [optimizers.Interface]. Files stay as they are.
func (s *SOAP) Clear(model *mlcontext.Context) error {
	if err := requireModel(model); err != nil {
		return err
	}
	if err := loadState(model); err != nil {
		return err
	}
	return model.InAbsPath(soapScope).DeleteVariablesInScope()
}
