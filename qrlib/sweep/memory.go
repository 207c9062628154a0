package sweep

import (
	"runtime"

	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// afford refuses a case for which the host has no memory, before any of it is
// allocated. A GPU refuses what it cannot hold by itself.
func afford[T qrlib.Float](b *bench, c Case) error {
	need := hostBytes[T](b, c)
	if need > float64(hostmem.Available()) {
		b.hostCase, b.hostInput = Case{}, nil
	}
	return hostmem.Check("the case", need)
}

// hostBytes estimates all that a case allocates on the host.
func hostBytes[T qrlib.Float](b *bench, c Case) float64 {
	const (
		statusBytes  = 64 // what is reported of a matrix, over all passes
		float64Bytes = 8
	)
	batch, m, n, k := float64(c.Batch), float64(c.M), float64(c.N), float64(min(c.M, c.N))
	input := batch * m * n * float64(c.elementSize())
	output := input + batch*k*float64(c.elementSize())
	if c.Op == OpQR {
		output = batch * (m + n) * k * float64(c.elementSize())
	}
	need := batch * statusBytes
	if c.InSolves() {
		// These are calls on host data, on any device: copies of A, B and X, a triangle
		// in float64 for each thread, and the check.
		sides := batch * (m + n) * float64(c.rightHandSides()*c.elementSize())
		triangles := float64(min(c.Batch, runtime.GOMAXPROCS(0))) * (2*k*n + 6*(m+n)) * float64Bytes
		return need + 6*input + 4*sides + triangles + verify.ScratchBytes(c.Shape(), min(c.M, c.N))
	}
	if c.Implementation == QRLab && b.HostToHost {
		need += input + output
	}
	if b.gpu != nil {
		return need
	}

	need += verify.ScratchBytes(c.Shape(), min(c.M, c.N))
	if c.Implementation != QRLab { // the input, three copies in the peer's layout, and the factors in ours
		return need + 4*input + output
	}
	need += 2*input + 2*output // as generated and in its buffer; the outputs, and the NaNs that fill them
	if b.Profile {
		need += input + 2*output
	}
	if c.Op == OpQR {
		need += input // H
	}
	if need > float64(hostmem.Limit()) {
		return need // planning is slow for absurd shapes
	}
	// A case that cannot be planned says why when it is run.
	if plan, err := qrlib.NewPlan[T](b.Device, c.Shape(), c.options(b.Options)...); err == nil {
		defer plan.Close()
		need += float64(plan.WorkspaceBytes())
	}
	return need
}
