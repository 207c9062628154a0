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
func isOurs(r sweep.Record) bool { return !isPeer(r) }

// isForeign reports whether the time came from another program, as in a CSV file.
func isForeign(r sweep.Record) bool { return isPeer(r) && peerNames[r.Implementation] == "" }

func peerName(r sweep.Record) string { return cmp.Or(peerNames[r.Implementation], r.Implementation) }

// A trait is one thing that tells records apart. What all the records of a chart
// share is said once, in its note; what differs names the rows and the series.
type trait func(sweep.Record) string

var problemTraits = []trait{
	func(r sweep.Record) string { return r.ShapeLabel() },
	func(r sweep.Record) string { return r.Family },
	func(r sweep.Record) string { return r.DType },
	func(r sweep.Record) string { return when(r.Op == sweep.OpQR, "Q and R") + when(r.InSolves(), r.Op) },
	func(r sweep.Record) string { return when(r.Threads > 0, fmt.Sprint("threads=", r.Threads)) },
	func(r sweep.Record) string { return when(r.Seed > 0, fmt.Sprint("seed=", r.Seed)) },
}

var (
	variantTrait   trait = func(r sweep.Record) string { return r.Variant }
	precisionTrait trait = func(r sweep.Record) string { return r.Precision }
	chosenTrait    trait = func(r sweep.Record) string { return r.Chosen }
	condTrait      trait = func(r sweep.Record) string { return fmt.Sprint("cond=", r.Cond) }
	deviceTrait    trait = func(r sweep.Record) string { return r.Device }
	labelTrait     trait = func(r sweep.Record) string { return r.RunLabel }
)

var methodTraits = []trait{
	variantTrait,
	precisionTrait,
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
	labels    bool    // an implementation has runs with different labels
	// peerTraits are those in which a peer's own records differ, by implementation.
	peerTraits map[string][]trait
}

func (t *results) cell(problem, method string) (sweep.Record, bool) {
	r, ok := t.cells[[2]string{problem, method}]
	return r, ok
}

// tabulate is arrange, for a chart with a row for each problem.
func tabulate(title string, all []sweep.Record, needs ...need) (*results, *Figure) {
	t, f := arrange(title, all, needs...)
	t.problems, t.methods = first(f, t.problems, maxRows, "problems"), first(f, t.methods, maxSeries, "methods")
	return t, f
}

// arrange takes the records that ran and meet the needs, and starts a figure. Its
// first note says what they share, and the others what a reader should beware of.
func arrange(title string, all []sweep.Record, needs ...need) (*results, *Figure) {
	records, gaps := drawable(all, needs)
	f, t := &Figure{title: title}, &results{records: records}
	f.source, f.stored = provenance(all)
	if len(records) == 0 {
		return t, f.Noted(gaps)
	}
	alignForeign(records)
	shared := t.name()
	if t.numberRepeats() {
		shared = t.name()
	}
	t.cells = map[[2]string]sweep.Record{}
	for _, r := range records {
		problem, method := t.problemOf(r), t.methodOf(r)
		t.problems, t.methods = appendNew(t.problems, problem), appendNew(t.methods, method)
		t.cells[[2]string{problem, method}] = r
	}
	t.chooseLooks()
	f.notes = []string{strings.Join(shared, ", "), emulationNote(records), gaps}
	if t.variantsDiffer() {
		f.Noted(t.variantsNote())
	}
	return t, f
}

// alignForeign sets another program's times beside ours. Where one gives no grading,
// seed or thread count, it takes that of our records of its shape, or failing
// those of all our records, provided that they agree.
func alignForeign(records []sweep.Record) {
	ours := sweep.Select(records, isOurs)
	for i, r := range records {
		if !isForeign(r) {
			continue
		}
		beside := sweep.Select(ours, func(o sweep.Record) bool { return o.Shape() == r.Shape() && o.Family == r.Family })
		if len(beside) == 0 {
			beside = ours
		}
		records[i].Cond = cmp.Or(r.Cond, agreed(beside, func(o sweep.Record) float64 { return o.Cond }))
		records[i].Seed = cmp.Or(r.Seed, agreed(beside, func(o sweep.Record) uint64 { return o.Seed }))
		records[i].Threads = cmp.Or(r.Threads, agreed(beside, func(o sweep.Record) int { return o.Threads }))
	}
}

// agreed is the value of a field that all the records have, or else zero.
func agreed[T comparable](records []sweep.Record, field func(sweep.Record) T) (value T) {
	if len(records) == 0 || slices.ContainsFunc(records, func(r sweep.Record) bool { return field(r) != field(records[0]) }) {
		return value
	}
	return field(records[0])
}

// name finds what tells the records apart, and returns what they share.
func (t *results) name() (shared []string) {
	ours := sweep.Select(t.records, isOurs)
	t.dtype = agreed(ours, func(r sweep.Record) string { return r.DType })
	t.devices, t.labels = len(distinct(t.records, deviceTrait)) > 1, labelTrait.varies(ours)
	t.own, t.peerTraits = nil, map[string][]trait{}
	for _, peer := range distinct(t.records, func(r sweep.Record) string { return when(isPeer(r), r.Implementation) }) {
		theirs := sweep.Select(t.records, func(r sweep.Record) bool { return r.Implementation == peer })
		t.labels = t.labels || labelTrait.varies(theirs)
		for _, trait := range methodTraits {
			if isForeign(theirs[0]) && trait.varies(theirs) {
				t.peerTraits[peer] = append(t.peerTraits[peer], trait)
			}
		}
	}
	shared = slices.Concat(t.nameProblems(), t.nameMethods(ours))
	if labels := distinct(t.records, labelTrait); !t.labels && len(labels) > 0 {
		shared = append(shared, "run "+some(labels))
	}
	return shared
}

// numberRepeats labels the records that would take another's place as "run 2" and so
// on, and reports whether there were any.
func (t *results) numberRepeats() (found bool) {
	counts := map[[2]string]int{}
	for i, r := range t.records {
		cell := [2]string{t.problemOf(r), t.methodOf(r)}
		if counts[cell]++; counts[cell] > 1 {
			t.records[i].RunLabel, found = fmt.Sprint(when(r.RunLabel != "", r.RunLabel+", "), "run ", counts[cell]), true
		}
	}
	return found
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

func (t *results) allPosed() []sweep.Record {
	var records []sweep.Record
	for _, r := range t.records {
		records = append(records, t.posed(r))
	}
	return records
}

// nameProblems sets problemOf, and returns what the problems share.
func (t *results) nameProblems() (shared []string) {
	records := t.allPosed()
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
			differing = append(differing, condTrait)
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
	name := strings.TrimSpace(peerName(r) + " " + words(r, t.peerTraits[r.Implementation]))
	if isOurs(r) {
		name = cmp.Or(strings.Replace(words(r, t.own), "auto auto", "auto", 1), sweep.QRLab)
		name = strings.TrimSuffix(name, " auto") // a variant's default precision goes without saying
	}
	return name + when(r.DType != t.posed(r).DType, " in "+r.DType) + t.runOf(r)
}

// runOf ends a method's name with its label and device, where those differ.
func (t *results) runOf(r sweep.Record) string {
	return when(t.labels && r.RunLabel != "", " ("+r.RunLabel+")") + when(t.devices && r.Device != "", " on "+r.Device)
}
