package qrlib

import (
	"fmt"
	"io/fs"

	"github.com/qrlab/qrlab/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// VariantInfo describes one variant.
type VariantInfo struct {
	Name   Variant
	CPU    bool   // runs on the CPU as well as on a GPU
	Idea   string // what it does differently, in a sentence or two
	Limits string // the shapes and devices that it takes
	// Sources are its kernel files, for [KernelSource], the most telling first.
	Sources []string
}

// Variants lists every variant.
func Variants() []VariantInfo {
	var all []VariantInfo
	for _, e := range schedule.Registry() {
		all = append(all, VariantInfo{Variant(e.Name), e.CPU, e.Idea, e.Limits, e.Sources})
	}
	return all
}

// KernelSource returns the text of one of the library's CUDA files, such as
// "lib/reflector.cuh" or an entry of [VariantInfo.Sources].
func KernelSource(path string) (string, error) {
	text, err := fs.ReadFile(cuda.Sources, cuda.PresentPath(path))
	if err != nil {
		return "", fmt.Errorf("kernel source: %w", err)
	}
	return string(text), nil
}

// PrecisionInfo describes one precision mode.
type PrecisionInfo struct {
	Name Precision
	Idea string
	// Products is how many hardware products make one, and Bits is about how
	// many significant bits of each operand they keep. Both are zero for a policy.
	Products, Bits int
}

// Precisions lists every mode that [WithPrecision] takes. It also takes a [PrecisionPair] of them.
func Precisions() []PrecisionInfo {
	return []PrecisionInfo{
		{Auto, "The fastest arithmetic that keeps float32-grade error.", 0, 0},
		{Fast, "The cheapest arithmetic that keeps the residual under 20·max(m, n)·ε on any input. At present that is auto's.", 0, 0},
		{FP32, "Plain float32 multiply-adds.", 1, 24},
		{TF32, "One tensor-core product of operands rounded to TF32.", 1, 11},
		{TF32x3, "Each operand split into two TF32 terms; three products.", 3, 22},
		{BF16x3, "Each operand split into two bfloat16 terms; three products.", 3, 16},
		{BF16x9, "Each operand split into three bfloat16 terms; nine products.", 9, 24},
		{FP16, "One tensor-core product of scaled operands rounded to float16.", 1, 11},
		{FP16x3, "Each scaled operand split into two float16 terms; three products.", 3, 22},
	}
}

// TBuilders lists every builder that [WithTBuilder] takes.
func TBuilders() []TBuilder { return []TBuilder{Recurrence, Substitution, Doubling, BlockInverse} }
