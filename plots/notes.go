package plots

import (
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// A need is what a chart asks of a record, and the words for one that lacks it.
type need struct {
	met  func(sweep.Record) bool
	lack string
}

var (
	needRun     = need{sweep.Record.Ran, "that did not run"}
	needTime    = need{timed, "without a time"}
	needErrors  = need{sweep.Record.Checked, "without measured errors"}
	needProfile = need{func(r sweep.Record) bool { return len(r.Steps) > 0 }, "without a profile"}
	needWork    = need{func(r sweep.Record) bool { return r.Flops() > 0 }, "without a shape"}
)

func timed(r sweep.Record) bool { return r.MS > 0 && !failed(r.MS) }

// drawable keeps the records that meet the needs, and gives a note about the rest.
func drawable(records []sweep.Record, needs []need) (kept []sweep.Record, note string) {
	var gaps []string
	for _, n := range append([]need{needRun}, needs...) {
		lacking := sweep.Select(records, func(r sweep.Record) bool { return !n.met(r) })
		if len(lacking) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s %s (%s)", counted(len(lacking), "case"), n.lack, some(distinct(lacking, plainName))))
		}
		records = sweep.Select(records, n.met)
	}
	return records, when(len(gaps) > 0, "Not drawn: "+strings.Join(gaps, "; ")+".")
}

// plainName names a record's method without regard to other records.
func plainName(r sweep.Record) string {
	if isPeer(r) {
		return peerName(r)
	}
	return strings.TrimSuffix(r.Label(), " auto")
}

// distinct lists the values that a trait takes, other than none.
func distinct(records []sweep.Record, t trait) []string {
	var values []string
	for _, r := range records {
		if value := t(r); value != "" {
			values = appendNew(values, value)
		}
	}
	return values
}

func counted(count int, noun string) string {
	return fmt.Sprintf("%d %s%s", count, noun, when(count != 1, "s"))
}

// some lists the first few names, and counts the others.
func some(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

// andList joins one or more names as "a, b and c".
func andList(names []string) string {
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + when(last > 0, " and ") + names[last]
}

// emulationNote warns that some times are not those of tensor cores.
func emulationNote(records []sweep.Record) string {
	modes := distinct(sweep.Select(records, sweep.Record.Emulated), precisionTrait)
	return when(len(modes) > 0, "Emulated on the CPU: "+strings.Join(modes, ", ")+" (a GPU's errors, but not its speed).")
}

// automatic lists the records in which the library chose the variant.
func (t *results) automatic() []sweep.Record {
	return sweep.Select(t.records, func(r sweep.Record) bool { return r.Variant == "auto" && r.Chosen != "" })
}

// variantsDiffer reports whether the library chose differently for two methods on
// one problem. Their times then differ by more than their names say.
func (t *results) variantsDiffer() bool {
	chosen := map[string]string{}
	for _, r := range t.automatic() {
		if other, seen := chosen[t.problemOf(r)]; seen && other != r.Chosen {
			return true
		}
		chosen[t.problemOf(r)] = r.Chosen
	}
	return false
}

// variantsNote says what the library chose for each method.
func (t *results) variantsNote() string {
	automatic := t.automatic()
	var choices []string
	methods := map[string][]string{}
	for _, method := range distinct(automatic, t.methodOf) {
		own := sweep.Select(automatic, func(r sweep.Record) bool { return t.methodOf(r) == method })
		choice := andList(distinct(own, chosenTrait))
		choices, methods[choice] = appendNew(choices, choice), append(methods[choice], method)
	}
	for i, choice := range choices {
		choices[i] += " for " + andList(methods[choice])
	}
	return "Different variants ran: " + strings.Join(choices, "; ") + "."
}
