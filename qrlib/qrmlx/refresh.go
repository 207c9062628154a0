package qrmlx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/qrlab/qrlab/qrlib"
)

// Join makes a training loop call [SOAP.AfterStep].
func (s *SOAP) Join(ctx context.Context, loop *train.Loop) {
	loop.OnStep("SOAP", 0, func(loop *train.Loop, _ []*tensors.Tensor) error { return s.AfterStep(ctx, loop.Trainer.Context()) })
}

// AfterStep refreshes the bases if that is due: after each of the first Every
// steps, while they are far from settled, and then after one in Every.
//
// A refresh is one step of orthogonal iteration, Q ← qr(S·Q), on the statistics
// S of both sides of every weight. The axes, which are the columns of Q, are first
// sorted by their estimated eigenvalues. All go through one call of [qrlib.QRMixed].
func (s *SOAP) AfterStep(ctx context.Context, model *mlcontext.Context) error {
	if err := cmp.Or(s.validate(), requireModel(model)); err != nil {
		return err
	}
	// A trainer that accumulates gradients makes no step on most calls.
	counter := model.InspectVariableIfLoaded(soapScope, optimizers.GlobalStepVariableName)
	if counter == nil {
		if accumulates(model) || model.GetVariableByScopeAndName(soapScope, optimizers.GlobalStepVariableName) != nil {
			return nil // no step yet, or none since a checkpoint was loaded
		}
		return errors.New("SOAP has made no step on this model")
	}
	count, err := counter.Value()
	if err != nil {
		return err
	}
	step := tensors.ToScalar[int64](count)
	if step == 0 || (step > int64(s.Every) && step%int64(s.Every) != 0) || (counter == s.counter && step == s.refreshed) {
		return nil
	}
	if err := loadState(model); err != nil {
		return err
	}
	s.counter, s.refreshed = counter, step
	return s.refresh(ctx, basesOf(model))
}

// accumulates reports whether a trainer has begun to sum the model's gradients.
func accumulates(model *mlcontext.Context) bool {
	for range model.InAbsPath(mlcontext.RootScope + train.AccumulatedGradientsScope).IterVariablesInScope() {
		return true
	}
	return false
}

func requireModel(model *mlcontext.Context) error {
	if model == nil {
		return fmt.Errorf("%w: the model's context is nil", qrlib.ErrOption)
	}
	return nil
}

// basis is the state of one side of one weight.
type basis struct {
	side                       side
	statistics, axes, variance *mlcontext.Variable
}

func basesOf(model *mlcontext.Context) []basis {
	var bases []basis
	for v := range model.InAbsPath(soapScope).IterVariablesInScope() {
		for _, which := range []side{rows, columns} {
			find := model.InspectVariableIfLoaded
			if axes := find(v.Scope(), which.basisName()); v.Name() == varianceName && axes != nil {
				bases = append(bases, basis{which, find(v.Scope(), which.statisticsName()), axes, v})
			}
		}
	}
	return bases
}

func (s *SOAP) refresh(ctx context.Context, bases []basis) error {
	if err := s.compile(); err != nil {
		return err
	}
	products := make([]*qrlib.Batch[float32], len(bases))
	for i, b := range bases {
		var err error
		if products[i], err = s.sortedProduct(b); err != nil {
			return err
		}
	}
	// A positive diagonal keeps each axis pointing the way it did.
	q, _, err := qrlib.QRMixed(ctx, products, append([]qrlib.Option{qrlib.WithPositiveDiagonal()}, s.Options...)...)
	if errors.As(err, new(*qrlib.MatrixError)) {
		return fmt.Errorf("SOAP's statistics are not finite, so training has diverged: %w", err)
	} else if err != nil {
		return err
	}
	for i, b := range bases {
		fresh := toTensor(q[i])
		variance, err := execute(s.transport[b.side], b.variance, b.axes, fresh)
		if err != nil {
			return err
		}
		if err := cmp.Or(b.variance.SetValue(variance), b.axes.SetValue(fresh)); err != nil {
			return err
		}
	}
	return nil
}

// sortedProduct returns S·Q with its columns in falling order of qᵀ·S·q, which
// estimates the eigenvalue of an axis q. QR makes each column orthogonal to those
// before it, so a weak axis that came first would drag the strong ones.
func (s *SOAP) sortedProduct(b basis) (*qrlib.Batch[float32], error) {
	result, err := execute(s.multiply, b.statistics, b.axes)
	if err != nil {
		return nil, err
	}
	product, err := toBatch(result)
	if err = cmp.Or(err, result.FinalizeAll()); err != nil {
		return nil, err
	}
	axes, err := valueOf(b.axes)
	if err != nil {
		return nil, err
	}
	n := product.N
	eigenvalues, order := make([]float64, n), make([]int, n)
	for i, x := range product.Data {
		eigenvalues[i%n] += float64(x) * float64(axes.Data[i])
	}
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(j, k int) int { return cmp.Compare(eigenvalues[k], eigenvalues[j]) })
	unsorted := make([]float32, n)
	for row := range slices.Chunk(product.Data, n) {
		copy(unsorted, row)
		for j, from := range order {
			row[j] = unsorted[from]
		}
	}
	return product, nil
}

// compile makes the two small graphs of a refresh, once.
func (s *SOAP) compile() error {
	if s.multiply != nil {
		return nil
	}
	s.transport = map[side]*graph.Exec{}
	for _, which := range []side{rows, columns} {
		// The variance along a new axis is that along each old one, weighted by
		// their squared cosine.
		transport, err := graph.NewExec(s.backend, func(variance, old, fresh *graph.Node) *graph.Node {
			return which.apply(variance, graph.Square(graph.MatMul(transposed(old), fresh)))
		})
		if err != nil {
			return err
		}
		s.transport[which] = transport.SetMaxCache(anyShapes)
	}
	multiply, err := graph.NewExec(s.backend, graph.MatMul)
	if err == nil {
		s.multiply = multiply.SetMaxCache(anyShapes)
	}
	return err
}

// anyShapes lifts the limit on the shapes that an Exec compiles for.
const anyShapes = -1

// execute runs a graph of one output on tensors and on variables' values.
func execute(e *graph.Exec, arguments ...any) (*tensors.Tensor, error) {
	for i, argument := range arguments {
		if v, ok := argument.(*mlcontext.Variable); ok {
			value, err := v.Value()
			if err != nil {
				return nil, err
			}
			arguments[i] = value
		}
	}
	return e.Exec1(arguments...)
}

// toBatch copies a float32 matrix.
func toBatch(t *tensors.Tensor) (*qrlib.Batch[float32], error) {
	flat, err := tensors.CopyFlatData[float32](t)
	if err != nil {
		return nil, err
	}
	return qrlib.WrapBatch(flat, 1, t.Shape().Dim(0), t.Shape().Dim(1))
}

// valueOf copies a variable that is a float32 matrix.
func valueOf(v *mlcontext.Variable) (*qrlib.Batch[float32], error) {
	value, err := v.Value()
	if err != nil {
		return nil, err
	}
	return toBatch(value)
}

// Statistics returns a copy of the running mean of G·Gᵀ and of Gᵀ·G for each
// weight of a model, in the order of the weights. Those that are still only in a
// loaded checkpoint come last, in the order of their names.
func (s *SOAP) Statistics(model *mlcontext.Context) ([]*qrlib.Batch[float32], error) {
	if err := requireModel(model); err != nil {
		return nil, err
	}
	if err := loadState(model); err != nil {
		return nil, err
	}
	var all []*qrlib.Batch[float32]
	for _, b := range basesOf(model) {
		statistics, err := valueOf(b.statistics)
		if err != nil {
			return nil, err
		}
		all = append(all, statistics)
	}
	return all, nil
}
