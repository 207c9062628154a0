package qrmlx

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
)

// loadState brings SOAP's state from a checkpoint into the model. GoMLX loads a
// variable only when it is asked for by name, and until then does not list it.
func loadState(model *mlcontext.Context) error {
	var waiting []string
	if handler, ok := model.Loader().(interface {
		LoadedVariables() map[string]*tensors.Tensor
	}); ok {
		waiting = slices.Sorted(maps.Keys(handler.LoadedVariables()))
	}
	load := func(scope, name string) {
		if v := model.GetVariableByScopeAndName(scope, name); v != nil {
			v.SetTrainable(false)
		}
	}
	// The weights that the model has so far go first, which keeps their order.
	for _, w := range slices.Collect(model.IterVariables()) {
		load(soapScope+w.ScopeAndName(), varianceName)
	}
	for _, parameter := range waiting {
		if scope, name := mlcontext.VariableScopeAndNameFromParameterName(parameter); strings.HasPrefix(scope+"/", soapScope+"/") {
			load(scope, name)
		}
	}

	load(soapScope, optimizers.GlobalStepVariableName)
	state := slices.Collect(model.InAbsPath(soapScope).IterVariablesInScope())
	isMomentum := func(v *mlcontext.Variable) bool { return v.Name() == momentumName }
	if len(state) > 0 && !slices.ContainsFunc(state, isMomentum) {
		return errors.New("SOAP's state is with a loader that does not list it; load the checkpoint with Immediate")
	}
	return nil
}
