package sweep

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// Grid spans every combination of its lists. An empty list stands for the
// default alone, or for what a suite's row has.
type Grid struct {
	// Shapes come after those of the suite, if the grid is from [Suite].
	Shapes   []qrlib.Shape
	Families []matgen.Family
	Conds    []float64
	Seed     uint64

	DTypes  []string
	Ops     []string
	Threads []int

	Variants []qrlib.Variant
	// Precisions apply to float32. If that is among the DTypes, the float64
	// cases take Auto.
	Precisions  []qrlib.Precision
	Builders    []qrlib.TBuilder
	Widths      []int
	InnerWidths []int

	// Peers are timed on each input too; see [PeersOf]. Gonum always works in
	// float64.
	Peers []string

	// Filter picks cases by whole words, all of which must match; commas
	// separate alternatives: "512x512 mixed,dense batch=640".
	Filter string

	rows []Case
	// perThread multiplies the batch of each row by the number of threads.
	perThread bool
}

// Cases lists the grid, with all the methods for one input next to each other.
func (g Grid) Cases() []Case {
	cases := vary(g.rows, g.Threads, func(c *Case, threads int) { c.Threads = threads })
	for i := range cases {
		if g.perThread {
			cases[i].Batch *= cmp.Or(cases[i].Threads, runtime.GOMAXPROCS(0))
		}
	}
	for _, s := range g.Shapes {
		cases = append(cases, vary([]Case{{Batch: s.Batch, M: s.M, N: s.N}}, g.Threads, func(c *Case, threads int) { c.Threads = threads })...)
	}
	cases = vary(cases, []uint64{g.Seed}, func(c *Case, seed uint64) { c.Seed = seed })
	cases = vary(cases, g.Families, func(c *Case, family matgen.Family) { c.Family = string(family) })
	cases = vary(cases, g.Conds, func(c *Case, cond float64) { c.Cond = cond })
	cases = vary(cases, g.DTypes, func(c *Case, dtype string) { c.DType = dtype })
	cases = vary(cases, g.Ops, func(c *Case, op string) { c.Op = op })
	cases = vary(cases, append([]string{QRLab}, g.Peers...), func(c *Case, name string) {
		if c.Implementation = name; name == Gonum && !slices.Contains(g.DTypes, Float64) {
			c.DType = Float64
		}
	})
	cases = slices.DeleteFunc(cases, func(c Case) bool { return c.Implementation == Gonum && c.DType != Float64 })
	cases = vary(cases, g.Variants, func(c *Case, variant qrlib.Variant) { c.Variant = string(variant) })
	cases = vary(cases, g.Precisions, func(c *Case, precision qrlib.Precision) {
		if c.DType != Float64 || !slices.Contains(g.DTypes, Float32) {
			c.Precision = string(precision)
		}
	})
	cases = vary(cases, g.Builders, func(c *Case, builder qrlib.TBuilder) { c.Builder = string(builder) })
	cases = vary(cases, g.Widths, func(c *Case, width int) { c.Width = width })
	cases = vary(cases, g.InnerWidths, func(c *Case, width int) { c.InnerWidth = width })

	filter := harness.ParseFilter(g.Filter)
	return slices.DeleteFunc(distinct(cases), func(c Case) bool { return !filter.Picks(c.Shape(), c.String()) })
}

// Filter returns the records that have these words, as [Grid.Filter] picks cases.
// A record also has the words of its label, and label=LABEL.
func Filter(records []Record, words string) []Record {
	filter := harness.ParseFilter(words)
	return Select(records, func(r Record) bool {
		return filter.Picks(r.Shape(), r.String()+" "+r.RunLabel+" label="+r.RunLabel)
	})
}

// vary replaces each case by one for each value, unless there is no value.
func vary[V any](cases []Case, values []V, set func(*Case, V)) []Case {
	if len(values) == 0 {
		return slices.Clone(cases)
	}
	var varied []Case
	for _, c := range cases {
		for _, value := range values {
			varied = append(varied, c)
			set(&varied[len(varied)-1], value)
		}
	}
	return varied
}

// distinct fills in the defaults, and keeps the first of equal cases.
func distinct(cases []Case) []Case {
	var kept []Case
	seen := map[Case]bool{}
	for _, c := range cases {
		if c = c.withDefaults(); !seen[c] {
			seen[c] = true
			kept = append(kept, c)
		}
	}
	return kept
}

// Shard returns part number index, from 0, of count parts that together hold
// every case once. Cases are dealt in turn, so the parts cost about the same.
// An index out of range has no case.
func Shard(cases []Case, index, count int) []Case {
	var part []Case
	for i, c := range cases {
		if count > 0 && i%count == index {
			part = append(part, c)
		}
	}
	return part
}
