package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// key selects a lowering. Name is the step's Method or Form, or empty for a
// lowering that takes every step of its Kind.
type key struct {
	Kind schedule.Kind
	Name string
}

// lowering records the launches of one step.
type lowering = func(f *frame, s schedule.Step)

// lowerings has every step that a GPU can run.
var lowerings = map[key]lowering{
	{schedule.Equilibrate, ""}:                   (*frame).equilibrate,
	{schedule.Measure, ""}:                       (*frame).scaleColumns,
	{schedule.Scale, ""}:                         (*frame).scaleColumns,
	{schedule.Scale, string(schedule.FusedForm)}: (*frame).scaleFirstPanel,
	{schedule.Deflate, ""}:                       (*frame).deflate,
	{schedule.Unscale, ""}:                       (*frame).unscaleColumns,

	{schedule.Panel, string(schedule.ReflectorMethod)}:   (*frame).unblocked,
	{schedule.Panel, string(schedule.GlobalMethod)}:      (*frame).globalPanel,
	{schedule.Panel, string(schedule.SharedMethod)}:      (*frame).sharedPanel,
	{schedule.Panel, string(schedule.WholeSharedMethod)}: (*frame).wholeShared,
	{schedule.Panel, string(schedule.GridMethod)}:        (*frame).gridStep,
	{schedule.Panel, string(schedule.RegisterMethod)}:    (*frame).registerPanel,
	{schedule.Panel, string(schedule.ClusterMethod)}:     (*frame).clusterPanel,
	{schedule.Panel, string(schedule.PipelineMethod)}:    (*frame).columnPipeline,
	{schedule.Panel, string(schedule.TileMethod)}:        (*frame).registerTile,
	{schedule.Panel, string(schedule.CholeskyMethod)}:    (*frame).choleskyPanel,
	{schedule.Panel, string(schedule.RowMethod)}:         (*frame).rowPanel,
	{schedule.Panel, string(schedule.TSQRMethod)}:        (*frame).tsqr,
	{schedule.Panel, string(schedule.CustomMethod)}:      (*frame).customPanel,

	{schedule.BuildT, ""}:                            (*frame).buildT,
	{schedule.JoinT, ""}:                             (*frame).joinT,
	{schedule.BuildU, ""}:                            (*frame).buildU,
	{schedule.JoinU, ""}:                             (*frame).joinU,
	{schedule.Update, string(schedule.CompactForm)}:  (*frame).compactUpdate,
	{schedule.Update, string(schedule.WYForm)}:       (*frame).wyUpdate,
	{schedule.Update, string(schedule.FusedForm)}:    (*frame).fusedUpdate,
	{schedule.Update, string(schedule.ResidentForm)}: (*frame).residentUpdate,
	{schedule.Update, string(schedule.WideForm)}:     (*frame).wideUpdate,
	{schedule.Sweep, ""}:                             (*frame).sweepTarget,

	{schedule.CopyR, ""}:                             (*frame).copyR,
	{schedule.Identity, ""}:                          (*frame).identity,
	{schedule.Copy, ""}:                              (*frame).copyB,
	{schedule.Gather, ""}:                            (*frame).gather,
	{schedule.Reflect, ""}:                           (*frame).reflect,
	{schedule.Pack, ""}:                              (*frame).packReflectors,
	{schedule.Pack, string(schedule.Float32Method)}:  (*frame).packInFloat32,
	{schedule.WholeQ, string(schedule.TileMethod)}:   (*frame).tileQ,
	{schedule.WholeQ, string(schedule.ResidentForm)}: (*frame).residentQ,
	{schedule.Signs, ""}:                             (*frame).signs,

	{schedule.Product, ""}:   (*frame).multiply,
	{schedule.Divide, ""}:    (*frame).divide,
	{schedule.Eliminate, ""}: (*frame).eliminate,
	{schedule.Transpose, ""}: (*frame).transposeOperand,
	{schedule.Check, ""}:     (*frame).checkResult,

	{schedule.FindPivots, ""}:                          (*frame).findPivots,
	{schedule.Substitute, ""}:                          (*frame).substitute,
	{schedule.Substitute, string(schedule.WarpMethod)}: (*frame).solveInWarp,
	{schedule.SolveRows, ""}:                           (*frame).solveRows,
	{schedule.Refine, ""}:                              (*frame).refine,
}

// recordSteps lists the launches of every step, and then joins the lanes.
func (f *frame) recordSteps() {
	if len(f.Steps) == 0 || !setsStatus(f.Steps[0]) {
		f.Zero(f.operands[operand.Status].Data, f.Shape.Batch*wordBytes)
	}
	recorded := make([]int, len(f.Steps))
	for i, s := range f.Steps {
		var after []int
		for _, earlier := range s.After {
			after = append(after, recorded[earlier])
		}
		recorded[i] = f.Step(s.Lane, after...)
		if !s.Matrices.Empty() {
			f.lower(s)
		}
	}
	f.Join()
}

// setsStatus reports whether a first step sets the status itself: one that goes all the way from
// the input and may be the only launch, or a Cholesky panel that measures its own columns.
func setsStatus(s schedule.Step) bool {
	return s.ReadsInput && s.Unscales && (s.Method != schedule.CholeskyMethod || s.Measures)
}

func (f *frame) lower(s schedule.Step) {
	name := string(s.Method) + string(s.Form)
	for _, k := range []key{{s.Kind, name}, {s.Kind, ""}} {
		if lower := lowerings[k]; lower != nil {
			lower(f, s)
			return
		}
	}
	f.Fail(fmt.Errorf("%w: the GPU has no %s step %q", schedule.ErrUnsupported, s.Kind, name))
}
