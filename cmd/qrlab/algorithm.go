package main

import (
	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
)

// algorithmFlags are the choices that become the library's options.
type algorithmFlags struct {
	precision, variant, dtype, builder string
	width, innerWidth, threads         int
	card                               cardFlags
}

func (f *algorithmFlags) add(cmd *cobra.Command) {
	f.precision, f.variant = string(qrlib.Auto), string(qrlib.AutoVariant)
	precisionFlag(cmd, &f.precision)
	choiceFlag(cmd, &f.variant, "variant", "algorithm", variantNames()...)
	cmd.Flag("variant").Usage = "algorithm; 'qrlab info' lists them"
	choiceFlag(cmd, &f.dtype, "dtype", "type to work in", "float32", "float64")
	choiceFlag(cmd, &f.builder, "t-builder", "how T is formed", namesOf(qrlib.TBuilders(), func(b qrlib.TBuilder) string { return string(b) })...)
	flags := cmd.Flags()
	flags.IntVar(&f.width, "width", 0, "columns of a panel (default: the variant's own)")
	flags.IntVar(&f.innerWidth, "inner-width", 0, "columns of an inner panel or leaf")
	flags.IntVar(&f.threads, "threads", 0, "threads of the CPU back end (default: all)")
	f.card.add(cmd)
}

// options gives every choice but the dtype and the device.
func (f *algorithmFlags) options() []qrlib.Option {
	options := []qrlib.Option{
		qrlib.WithPrecision(qrlib.Precision(f.precision)),
		qrlib.WithVariant(qrlib.Variant(f.variant)),
		qrlib.WithTBuilder(qrlib.TBuilder(f.builder)),
		qrlib.WithWidth(f.width),
		qrlib.WithInnerWidth(f.innerWidth),
		qrlib.WithThreads(f.threads),
	}
	return append(options, f.card.options()...)
}

// useFloat64 settles the dtype: as --dtype says, or float32 if a precision is
// named, or else as the data would have it.
func (f *algorithmFlags) useFloat64(byDefault bool) (bool, error) {
	named := f.precision != string(qrlib.Auto)
	if named && f.dtype == "float64" {
		return false, usagef("--precision %s is for float32, and cannot go with --dtype float64", f.precision)
	}
	return f.dtype == "float64" || (f.dtype == "" && !named && byDefault), nil
}

func dtypeName(isFloat64 bool) string {
	if isFloat64 {
		return "float64"
	}
	return "float32"
}

func precisionNames() []string {
	return namesOf(qrlib.Precisions(), func(p qrlib.PrecisionInfo) string { return string(p.Name) })
}

func variantNames() []string {
	return namesOf(qrlib.Variants(), func(v qrlib.VariantInfo) string { return string(v.Name) })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
