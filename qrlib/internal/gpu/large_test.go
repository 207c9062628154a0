package gpu

import (
	"fmt"
	"math"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// factorRepeats fills the device with copies of a pattern and factors them in place.
func factorRepeats(t *testing.T, shape schedule.Shape, pattern []float32) (*cuda.Device, cuda.Matrix) {
	t.Helper()
	d := gputest.Require(t)
	bytes := 4 * shape.Batch * shape.M * shape.N
	if free, _, _ := d.Memory(); gputest.Simulated() || free < 5*bytes/2 {
		t.Skipf("it needs a real GPU with %s free", cuda.Size(5*bytes/2))
	}
	var o Operands
	for matrix, size := range map[*cuda.Matrix]int{&o.A: bytes, &o.Tau: 4 * shape.Batch * shape.K()} {
		p, err := d.Alloc(size)
		noError(t, err)
		t.Cleanup(func() { noError(t, d.Free(p)) })
		matrix.Data = p
	}
	o.H = o.A
	noError(t, d.Upload(o.A.Data, cuda.Bytes(pattern)))
	noError(t, d.Run(t.Context(), func(r *cuda.Recorder) {
		for filled := 4 * len(pattern); filled < bytes; filled *= 2 {
			r.Copy(o.A.Data.Add(filled), o.A.Data, min(filled, bytes-filled))
		}
	}))
	s, err := schedule.Plan(shape, schedule.Options{}, Limits(d))
	noError(t, err)
	plan, err := NewPlan(t.Context(), d, s, Config{})
	noError(t, err)
	defer plan.Close()
	status, err := plan.Run(t.Context(), o)
	noError(t, err)
	for i, s := range status {
		if s != schedule.OK {
			t.Fatalf("matrix %d has status %d", i, s)
		}
	}
	t.Logf("%s, with %s of workspace", s.Chosen, cuda.Size(int(plan.WorkspaceBytes())))
	return d, o.H
}

func TestBatchOfMoreThan2To31Elements(t *testing.T) {
	const period = 3 // no power of two, so that a wrapped offset lands on another matrix
	for _, n := range []int{8, 128, 512} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			m := n + n/4
			size, pattern := m*n, gaussians[float32](period*m*n)
			batch := (1<<31)/size + 7
			d, h := factorRepeats(t, schedule.Shape{Batch: batch, M: m, N: n}, pattern)
			want, _ := factorOnCPU(t, schedule.Shape{Batch: period, M: m, N: n}, pattern)
			for _, i := range []int{0, batch / 4, batch / 2, batch - 8, batch - 7, batch - 6, batch - 1} {
				got := fromDevice[float32](t, d, cuda.Matrix{Data: h.Data.Add(4 * i * size)}, size)
				expectNear(t, fmt.Sprint("matrix ", i), got, want[i%period*size:][:size])
			}
		})
	}
}

// A stack of c copies of a block has √c times the block's R, up to signs. Under
// the first block, equal rows of A give equal rows of V.
func TestMatrixOfMoreThan2To31Elements(t *testing.T) {
	const rows, copies, n = 7 << 7, 1 << 16, 37 // 58,720,256 rows
	block := gaussians[float32](rows * n)
	d, h := factorRepeats(t, schedule.Shape{Batch: 1, M: rows * copies, N: n}, block)
	small, _ := factorOnCPU(t, schedule.Shape{Batch: 1, M: rows, N: n}, block)
	part := func(index int) []float32 {
		return fromDevice[float32](t, d, cuda.Matrix{Data: h.Data.Add(4 * index * len(block))}, len(block))
	}
	first, second, last := part(0), part(1), part(copies-1)
	for i := range n {
		sign := math.Copysign(1, float64(first[i*n+i]*small[i*n+i]))
		for j := i; j < n; j++ {
			if got := sign * float64(first[i*n+j]) / math.Sqrt(copies); !(math.Abs(got-float64(small[i*n+j])) <= 1e-5*math.Sqrt(rows)) {
				t.Fatalf("R(%d, %d)/√c = %g, want %g", i, j, got, small[i*n+j])
			}
		}
	}
	norm := float32(math.Sqrt(rows * copies))
	for i := range last {
		second[i], last[i] = second[i]*norm, last[i]*norm
	}
	expectNear(t, "the last rows of V", last, second)
	// The first reflector is the first column over (pivot − R₀₀).
	for i := range rows {
		expectNear(t, "the first reflector", last[i*n:][:1], []float32{block[i*n] / (block[0] - first[0]) * norm})
	}
}
