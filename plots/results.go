package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

var peerNames = map[string]string{sweep.CuSOLVER: "cuSOLVER", sweep.CuBLAS: "cuBLAS", sweep.OpenBLAS: "OpenBLAS", sweep.Gonum: "gonum"}

func isPeer(r sweep.Record) bool { return r.Implementation != sweep.QRLab && r.Implementation != "" }

// A trait is one thing that tells records apart. What all the records of a chart
// share is said once, in its note; what differs names the rows and the series.
type trait func(sweep.Record) string

var problemTraits = []trait{
	func(r sweep.Record) string { return r.ShapeLabel() },
	func(r sweep.Record) string { return r.Family },
	func(r sweep.Record) string { return r.DType },
	func(r sweep.Record) string { return when(r.Op == sweep.OpQR, "Q and R") },
	func(r sweep.Record) string { return when(r.Threads > 0, fmt.Sprint("threads=", r.Threads)) },
	func(r sweep.Record) string { return when(r.Seed > 0, fmt.Sprint("seed=", r.Seed)) },
}

var methodTraits = []trait{
	func(r sweep.Record) string { return r.Variant },
	func(r sweep.Record) string { return r.Precision },
	func(r sweep.Record) string { return r.Builder },
	func(r sweep.Record) string { return when(r.Width > 0, fmt.Sprint("width=", r.Width)) },
	func(r sweep.Record) string { return when(r.InnerWidth > 0, fmt.Sprint("inner=", r.InnerWidth)) },
}

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

func (t trait) varies(records []sweep.Record) bool {
	return slices.ContainsFunc(records, func(r sweep.Record) bool { return t(r) != t(records[0]) })
}

func words(r sweep.Record, traits []trait) string {
	var parts []string
	for _, t := range traits {
		parts = append(parts, t(r))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// results are the records that ran, as a table of problems by methods.
type results struct {
	records           []sweep.Record
	problems, methods []string
	looks             map[string]mark // by method
	cells             map[[2]string]sweep.Record

	problemOf trait
	own       []trait // the traits in which qrlab's own methods differ
	dtype     string  // the element type of all of qrlab's records, if they have one
	devices   bool    // the records come from several
}

func (t *results) cell(problem, method string) (sweep.Record, bool) {
	r, ok := t.cells[[2]string{problem, method}]
	return r, ok
}

// tabulate arranges records, and starts a figure that says what they share.
func tabulate(title string, all []sweep.Record) (*results, *Figure) {
	records := sweep.Select(all, sweep.Record.Ran)
	f := &Figure{title: title}
	f.source, f.stored = provenance(all)
	t := &results{records: records, looks: map[string]mark{}, cells: map[[2]string]sweep.Record{}}
	if len(records) == 0 {
		return t, f
	}
	t.devices = trait(func(r sweep.Record) string { return r.Device }).varies(records)
	ours := sweep.Select(records, func(r sweep.Record) bool { return !isPeer(r) })
	if len(ours) > 0 && !trait(func(r sweep.Record) string { return r.DType }).varies(ours) {
		t.dtype = ours[0].DType
	}
	f.notes = []string{strings.Join(slices.Concat(t.nameProblems(), t.nameMethods(ours)), ", ")}
	for _, r := range records {
		problem, method := t.problemOf(r), t.methodOf(r)
		t.problems, t.methods = appendNew(t.problems, problem), appendNew(t.methods, method)
		if _, ok := t.looks[method]; !ok {
			t.looks[method] = t.lookOf(r, len(t.looks))
		}
		t.cells[[2]string{problem, method}] = r
	}
	t.problems, t.methods = first(f, t.problems, maxRows, "problems"), first(f, t.methods, maxSeries, "methods")
	return t, f
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// posed gives a record qrlab's element type, so that a peer that has only
// float64 stands beside the float32 methods that it was timed with.
func (t *results) posed(r sweep.Record) sweep.Record {
	r.DType = cmp.Or(t.dtype, r.DType)
	return r
}

// nameProblems sets problemOf, and returns what the problems share.
func (t *results) nameProblems() (shared []string) {
	var records []sweep.Record
	for _, r := range t.records {
		records = append(records, t.posed(r))
	}
	var differing []trait
	for _, trait := range problemTraits {
		if trait.varies(records) {
			differing = append(differing, trait)
		} else if value := trait(records[0]); value != "" {
			shared = append(shared, value)
		}
	}
	// The grading is named only where nothing else tells two problems apart.
	conds := map[string]float64{}
	for _, r := range records {
		if cond, seen := conds[words(r, differing)]; seen && cond != r.Cond {
			differing = append(differing, func(r sweep.Record) string { return fmt.Sprint("cond=", r.Cond) })
			break
		}
		conds[words(r, differing)] = r.Cond
	}
	t.problemOf = func(r sweep.Record) string { return cmp.Or(words(t.posed(r), differing), r.ShapeLabel()) }
	return shared
}

// nameMethods sets own, and returns what qrlab's own methods share.
func (t *results) nameMethods(ours []sweep.Record) (shared []string) {
	for i, trait := range methodTraits {
		if trait.varies(ours) {
			t.own = append(t.own, trait)
		} else if len(ours) > 0 && trait(ours[0]) != "" {
			shared = append(shared, when(i == 0, "variant ")+when(i == 1, "precision ")+trait(ours[0]))
		}
	}
	return shared
}

func (t *results) methodOf(r sweep.Record) string {
	name := cmp.Or(peerNames[r.Implementation], r.Implementation)
	if !isPeer(r) {
		name = cmp.Or(strings.Replace(words(r, t.own), "auto auto", "auto", 1), sweep.QRLab)
		name = strings.TrimSuffix(name, " auto") // a variant's default precision goes without saying
	}
	return name + when(r.DType != t.posed(r).DType, " in "+r.DType) + when(t.devices, " on "+r.Device)
}

// lookOf keeps the colour of a peer, variant or precision, and varies the shape
// among the methods that share it.
func (t *results) lookOf(r sweep.Record, i int) mark {
	name := strings.Fields(t.methodOf(r) + " ?")
	switch {
	case name[0] == sweep.QRLab && r.Variant != "auto":
		name[0] = r.Variant
	case name[0] == sweep.QRLab, name[0] == "auto":
		name[0] = r.Precision
	}
	const clearOfAuto = 4 // a name of the user's own starts further along the cycle
	look := markOf(name[0], i+clearOfAuto)
	for range shapeCount {
		for _, other := range t.looks {
			if other == look {
				look.shape = (look.shape + 1) % shapeCount
				break
			}
		}
	}
	return look
}

func (t *results) legend() []legendEntry {
	var entries []legendEntry
	for _, method := range t.methods {
		entries = append(entries, legendEntry{method, t.looks[method]})
	}
	return entries
}
