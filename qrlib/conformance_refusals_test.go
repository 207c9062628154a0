package qrlib_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// This file states the limits of docs/variants.md a second time, without asking
// the planner. A variant must refuse what they exclude, and nothing else.

// cpuVariants take everything on the CPU, where the others take nothing.
var cpuVariants = []qrlib.Variant{
	qrlib.Unblocked, qrlib.CompactWY, qrlib.WY, qrlib.TwoLevel, qrlib.Recursive, qrlib.CholeskyPanel, qrlib.TSQR, qrlib.AutoVariant,
}

// hardware is all of a device that a refusal may depend on.
type hardware struct {
	gpu        bool
	shared     int // bytes for a block
	clusters   bool
	warpgroups bool // compute capability 9.0 exactly
	ampere     bool // compute capability 8.0 or later
}

func hardwareOf(t *testing.T, p place) hardware {
	if !p.device.IsGPU() {
		return hardware{}
	}
	device := gputest.Require(t)
	return hardware{gpu: true, shared: device.SharedPerBlock, clusters: device.Capability >= 90, ampere: device.Capability >= 80, warpgroups: device.Capability == 90}
}

// request is a trial on one size.
type request struct {
	trial
	hardware
	size
	element int // bytes
}

// limit is one reason to refuse a request.
type limit struct {
	reason   string
	exceeded bool
}

// refusal is why the request must be refused, or empty if it must be served.
func (r request) refusal() string {
	switch {
	case !r.gpu && !slices.Contains(cpuVariants, r.variant.Name):
		return "the variant has no CPU form"
	case !r.gpu || r.m*r.n == 0:
		return ""
	case !r.ampere && (strings.Contains(string(r.precision), "tf32") || strings.Contains(string(r.precision), "bf16")):
		return "the tensor cores lack the format"
	}
	for _, l := range r.gpuLimits() {
		if l.exceeded {
			return l.reason
		}
	}
	return ""
}

// gpuLimits counts only the bulk of what shared memory holds, so it is exact
// for sizes that are not within a few percent of a limit.
func (r request) gpuLimits() []limit {
	overflows := func(rows, columns int) bool { return rows*columns*r.element > r.shared }
	width := min(r.choice.width, r.m, r.n) // 0 if the variant picks one that fits
	registerRows := (r.m+63)/64*64 + 8     // padded, and with room for the barriers

	tall := limit{"it has over 1024 rows", r.m > 1024}
	small := limit{"a block has under 112 KiB of shared memory", r.shared < 112<<10}
	tuned := limit{"the variant takes no width, T builder or deflation", r.choice.name != "" && r.choice.name != "without-hopper"}
	switch r.variant.Name {
	case qrlib.CholeskyPanel:
		return []limit{small, {"the width is over 64", r.choice.width > 64}}
	case qrlib.TSQR:
		leaf := min(cmp.Or(r.choice.width, 32), r.m, r.n) + 1
		return []limit{{"a leaf exceeds shared memory", overflows(min(r.m, 256), leaf)}}
	case qrlib.WholeShared:
		return []limit{{"the matrix exceeds shared memory", overflows(r.m, r.n)}}
	case qrlib.SharedPanel:
		return []limit{{"the panel exceeds shared memory", overflows(r.m, width|1)}} // its row stride is odd
	case qrlib.FusedUpdate:
		return []limit{
			{"an update over 64 wide needs 84 KiB of shared memory", width > 64 && r.shared < 84<<10},
			{"an update in float64 needs 69 KiB of shared memory", r.element == 8 && r.n > min(r.m, 32) && r.shared < 69<<10},
		}
	case qrlib.RegisterPanel:
		return []limit{tall, {"there are no mbarriers", !r.ampere}, {"the reflectors exceed shared memory", overflows(registerRows, width)}}
	case qrlib.ClusterPanel:
		return []limit{
			tall,
			{"there are no clusters", !r.clusters || r.choice.name == "without-hopper"},
			{"half the reflectors exceed shared memory", overflows(registerRows, width/2)},
		}
	case qrlib.RegisterTile:
		// The largest size that fits, 141×135 in float64, has 149 KiB.
		return []limit{tuned, {"the matrix has over 150 KiB", r.m*r.n*r.element > 150<<10}}
	case qrlib.StreamedUpdate, qrlib.LookAhead:
		return []limit{small, tuned, {"it is float64", r.element == 8}}
	case qrlib.ResidentUpdate, qrlib.WideUpdate:
		inFloat16 := slices.Contains([]qrlib.Precision{qrlib.Auto, qrlib.Fast, qrlib.FP16x3, qrlib.FP16}, r.precision)
		return []limit{
			{"it has over 4160 rows", r.m > 4160 && r.variant.Name == qrlib.ResidentUpdate},
			tuned, {"it is float64", r.element == 8}, {"the products are not in float16", !inFloat16},
			{"it is no H100", !r.warpgroups || r.choice.name == "without-hopper"},
		}
	case qrlib.HouseholderLookAhead:
		return []limit{tuned, {"it is float64", r.element == 8}}
	}
	return nil
}

// checkRefusal wants err to be a refusal exactly if one is due, and reports whether it is one.
func checkRefusal[T qrlib.Float](t *testing.T, c trial, h hardware, s size, err error) (refused bool) {
	t.Helper()
	r := request{c, h, s, harness.ElementSize[T]()}
	name := fmt.Sprintf("%v of %T, precision %s, options %q", s, T(0), c.precision, c.choice.name)
	refused = errors.Is(err, qrlib.ErrUnsupported)
	switch reason := r.refusal(); {
	case refused && reason == "":
		t.Errorf("%s is within the limits, but: %v", name, err)
	case !refused && reason != "":
		t.Errorf("%s is not refused, though %s", name, reason)
	case refused && !strings.Contains(err.Error(), "would work"):
		t.Errorf("%s: the refusal does not say what would work: %v", name, err)
	}
	return refused
}

// TestConformanceOfRefusals plans every case of the other conformance tests for
// every stored target, so it needs no GPU. Its subtests are target/variant.
func TestConformanceOfRefusals(t *testing.T) {
	t.Parallel()
	sizes := slices.Concat(simulatorSizes, gpuSizes)
	for _, target := range qrlib.Targets() {
		for _, variant := range qrlib.Variants() {
			t.Run(target+"/"+string(variant.Name), func(t *testing.T) {
				for _, mode := range qrlib.Precisions() {
					checkPlanning[float32](t, target, trial{variant: variant, precision: mode.Name, sizes: sizes})
				}
				checkPlanning[float64](t, target, trial{variant: variant, precision: qrlib.Auto, sizes: sizes})
				for _, choice := range conformanceChoices() {
					checkPlanning[float32](t, target, trial{variant: variant, precision: qrlib.Auto, sizes: optionSizes, choice: choice})
				}
			})
		}
	}
}

func checkPlanning[T qrlib.Float](t *testing.T, target string, c trial) {
	t.Helper()
	stored := schedule.Profiles[target] // zero for the CPU
	h := hardware{gpu: stored.GPU, shared: stored.SharedPerBlock, clusters: stored.Clusters, ampere: stored.Capability >= 80, warpgroups: stored.Capability == 90}
	for _, s := range c.sizes {
		_, err := qrlib.Describe[T](target, shapeOf(len(hardSpecs()), s.m, s.n), c.options()...)
		if !checkRefusal[T](t, c, h, s, err) {
			succeed(t, err)
		}
	}
}
