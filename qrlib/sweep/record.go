package sweep

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/qrlab/qrlab/qrlib"
)

// FormatVersion is the version of the records that this package writes. It
// changes only when an older reader would misread them: fields may be added
// within a version.
const FormatVersion = 1

// The implementations that can be timed: this library and its peers.
const (
	QRLab    = "qrlab"
	CuSOLVER = "cusolver"
	CuBLAS   = "cublas"
	OpenBLAS = "openblas"
	Gonum    = "gonum"
)

// The operations that can be timed.
const (
	OpFactor = "factor" // H and tau
	OpQR     = "qr"     // the thin Q and R
)

// The element types.
const (
	Float32 = "float32"
	Float64 = "float64"
)

// Case says what to time. Equal cases are the same measurement, so a Case can
// key a map. An empty field takes its default when the case is run.
type Case struct {
	Implementation string `json:"implementation"` // default QRLab
	Op             string `json:"op"`             // default OpFactor
	DType          string `json:"dtype"`          // default Float32

	Batch  int     `json:"batch"`
	M      int     `json:"m"`
	N      int     `json:"n"`
	Family string  `json:"family"` // one of package matgen's; default "dense"
	Cond   float64 `json:"cond"`
	Seed   uint64  `json:"seed,omitempty"`

	// Precision defaults to "auto". A peer's is always "fp32" or "fp64".
	Precision string `json:"precision"`
	// Variant defaults to "auto". A peer has none, nor a builder or widths.
	Variant    string `json:"variant,omitempty"`
	Builder    string `json:"builder,omitempty"`
	Width      int    `json:"width,omitempty"`
	InnerWidth int    `json:"inner_width,omitempty"`
	// Threads is the number of CPU threads; zero means all.
	Threads int `json:"threads,omitempty"`
}

// Record is the outcome of one case.
type Record struct {
	Version int `json:"version"`
	Case

	// Reason says why the case could not run, and is empty if it did. The time
	// and errors of a case that did not run are NaN.
	Reason string `json:"reason,omitempty"`
	// Chosen is the variant that ran, which tells what "auto" chose.
	Chosen string `json:"chosen,omitempty"`

	// MS is the median time of one call in milliseconds, over Repeats passes
	// through Inputs distinct batches. MinMS and MaxMS are its spread.
	MS      float64 `json:"ms"`
	MinMS   float64 `json:"min_ms,omitempty"`
	MaxMS   float64 `json:"max_ms,omitempty"`
	Repeats int     `json:"repeats,omitempty"`
	Inputs  int     `json:"inputs,omitempty"`
	// HostMS is the time from host memory to host memory, or zero if not taken.
	HostMS float64 `json:"host_ms,omitempty"`
	// WorkspaceBytes is the device memory used beyond input and output.
	WorkspaceBytes int64 `json:"workspace_bytes,omitempty"`

	// The errors of the worst matrix, as package verify defines them.
	Residual       float64 `json:"residual"`
	ColumnResidual float64 `json:"column_residual"`
	Orthogonality  float64 `json:"orthogonality"`
	// Gate reports whether every matrix passed the gate, and Promise whether
	// every matrix also had the error that precision "auto" promises.
	Gate    bool `json:"gate"`
	Promise bool `json:"promise"`
	// Unchecked marks a time that came without errors, as another program's may.
	// A file gives such a record no residual. See [Record.Checked].
	Unchecked bool `json:"-"`

	// Ceilings are the device's measured limits, if they were taken.
	Ceilings Ceilings `json:"ceilings,omitzero"`
	// Steps is the profile of one call, if it was taken.
	Steps []StepTime `json:"steps,omitempty"`
	// Panels counts that call's Cholesky panels by their route.
	Panels qrlib.PanelRoutes `json:"panels,omitzero"`

	// RunLabel names the run, such as "before". Records of one case under
	// different labels are different measurements.
	RunLabel string `json:"label,omitempty"`

	Device    string            `json:"device"`
	GPU       bool              `json:"gpu"`
	Libraries map[string]string `json:"libraries,omitempty"`
	Commit    string            `json:"commit,omitempty"`
	Time      time.Time         `json:"time,omitzero"`
}

// Ceilings are the best rates that a device was seen to reach.
type Ceilings struct {
	// GBPerSecond counts the bytes read plus those written by a large copy.
	GBPerSecond float64 `json:"gb_per_second"`
	// GFLOPS is the rate of a large matrix product in the cheapest arithmetic
	// that the case may use; a product of split operands counts once. On the CPU
	// it is the rate of multiply-adds in registers.
	GFLOPS float64 `json:"gflops"`
}

// StepTime is one step of a profile.
type StepTime struct {
	Kind   string  `json:"kind"`
	Method string  `json:"method,omitempty"`
	Label  string  `json:"label"`
	MS     float64 `json:"ms"`
	Flops  float64 `json:"flops,omitempty"`
	Bytes  float64 `json:"bytes,omitempty"`
	// Steps of one Lane run in order. After lists those of other lanes that
	// must finish first.
	Lane  int   `json:"lane,omitempty"`
	After []int `json:"after,omitempty"`
}

// Ran reports whether the case was timed.
func (r Record) Ran() bool { return r.Reason == "" }

// Checked reports whether the errors were measured. If not, Gate and Promise
// say nothing. Errors that are all zero beside a failed gate were never filled in.
func (r Record) Checked() bool {
	return r.Ran() && !r.Unchecked && (r.Gate || r.Residual != 0 || r.Orthogonality != 0)
}

// GFLOPS is the rate achieved, by the textbook's count of operations.
func (r Record) GFLOPS() float64 { return r.Flops() / r.MS / 1e6 }

// FloorMS is the time that the ceilings allow: the longer of moving the data
// once and doing the arithmetic. It is zero if the ceilings were not taken.
func (r Record) FloorMS() float64 {
	if r.Ceilings.GBPerSecond <= 0 || r.Ceilings.GFLOPS <= 0 {
		return 0
	}
	return max(r.Bytes()/r.Ceilings.GBPerSecond, r.Flops()/r.Ceilings.GFLOPS) / 1e6
}

// Flops is the textbook's count of operations for the whole batch.
func (c Case) Flops() float64 {
	m, long, k := float64(c.M), float64(max(c.M, c.N)), float64(min(c.M, c.N))
	flops := 2 * k * k * (long - k/3)
	if c.Op == OpQR {
		flops += 2 * k * k * (m - k/3)
	}
	return float64(c.Batch) * flops
}

// Bytes is the size of the input plus that of the output.
func (c Case) Bytes() float64 {
	m, n, k := float64(c.M), float64(c.N), float64(min(c.M, c.N))
	output := m*n + k
	if c.Op == OpQR {
		output = m*k + k*n
	}
	return float64(c.Batch) * (m*n + output) * float64(c.elementSize())
}

func (c Case) elementSize() int {
	if c.DType == Float64 {
		return 8
	}
	return 4
}

// ShapeLabel gives the shape as "640×512×512".
func (c Case) ShapeLabel() string { return fmt.Sprintf("%d×%d×%d", c.Batch, c.M, c.N) }

// Label names the method: a peer, or the variant with its precision and any
// builder and widths.
func (c Case) Label() string {
	if c.Implementation != QRLab && c.Implementation != "" {
		return strings.TrimSpace(c.Implementation + " " + c.Variant)
	}
	label := fmt.Sprintf("%s %s %s", c.Variant, c.Precision, c.Builder)
	if c.Variant == "auto" {
		label = fmt.Sprintf("%s %s %s", QRLab, c.Precision, c.Builder)
	}
	if c.Width > 0 {
		label += fmt.Sprintf(" width=%d", c.Width)
	}
	if c.InnerWidth > 0 {
		label += fmt.Sprintf(" inner=%d", c.InnerWidth)
	}
	return strings.Join(strings.Fields(label), " ")
}

// String gives the case in the words that a filter matches.
func (c Case) String() string {
	text := fmt.Sprintf("%s %s cond=%g %s %s %s", c.ShapeLabel(), c.Family, c.Cond, c.DType, c.Op, c.Label())
	if c.Threads > 0 {
		text += fmt.Sprintf(" threads=%d", c.Threads)
	}
	return strings.Join(strings.Fields(text), " ")
}

// Select returns the records for which keep is true.
func Select(records []Record, keep func(Record) bool) []Record {
	var kept []Record
	for _, r := range records {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// GeometricMean is that of the records' times in milliseconds. It is NaN if
// there is no record or one of them did not run.
func GeometricMean(records []Record) float64 {
	var sum float64
	for _, r := range records {
		if !r.Ran() {
			return math.NaN()
		}
		sum += math.Log(r.MS)
	}
	return math.Exp(sum / float64(len(records)))
}
