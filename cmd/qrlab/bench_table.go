package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// benchColumn is a column of the table. One whose cells are all empty is left
// out, and so is one marked varying whose cells are all the same.
type benchColumn struct {
	title   string
	cell    func(r sweep.Record) string
	varying bool
}

func benchColumns(records []sweep.Record) []benchColumn {
	when := func(known bool, format string, value any) string {
		if known {
			return fmt.Sprintf(format, value)
		}
		return ""
	}
	return []benchColumn{
		{"shape", func(r sweep.Record) string { return r.ShapeLabel() }, false},
		{"input", inputLabel, false},
		{"op", func(r sweep.Record) string { return r.Op }, true},
		{"dtype", func(r sweep.Record) string { return r.DType }, true},
		{"label", func(r sweep.Record) string { return when(r.RunLabel != "", "label %s", r.RunLabel) }, true},
		{"threads", func(r sweep.Record) string { return when(r.Threads > 0, "%d", r.Threads) }, false},
		{"method", func(r sweep.Record) string { return r.Label() }, false},
		{"ms", func(r sweep.Record) string { return significant(r.MS) }, false},
		{"spread", func(r sweep.Record) string { return when(r.Repeats > 1, "%.0f%%", 100*(r.MaxMS-r.MinMS)/r.MS) }, false},
		{"GFLOP/s", func(r sweep.Record) string { return when(!r.InSolves(), "%s", significant(r.GFLOPS())) }, false},
		{"over factor", func(r sweep.Record) string { return times(sweep.OverFactor(records, r)) }, false},
		{"less transfer, over solve", func(r sweep.Record) string { return times(sweep.OverOneSolve(records, r)) }, false},
		{"over Gaussian", func(r sweep.Record) string { return times(sweep.OverGaussian(records, r)) }, false},
		{"vs peers", func(r sweep.Record) string { return times(sweep.SpeedUp(records, r)) }, false},
		{"cliff", func(r sweep.Record) string { return times(sweep.Cliff(records, r)) }, false},
		{"floor ms", func(r sweep.Record) string { return when(r.FloorMS() > 0, "%s", significant(r.FloorMS())) }, false},
		{"over floor", func(r sweep.Record) string { return when(r.FloorMS() > 0, "%.1f×", r.MS/r.FloorMS()) }, false},
		{"host ms", func(r sweep.Record) string { return when(r.HostMS > 0, "%s", significant(r.HostMS)) }, false},
		{"work MiB", func(r sweep.Record) string { return when(r.Chosen != "", "%.1f", float64(r.WorkspaceBytes)/(1<<20)) }, false},
		{"residual", func(r sweep.Record) string { return when(!r.Unchecked, "%.1e", r.Residual) }, false},
		{"orthog.", func(r sweep.Record) string { return when(!r.Unchecked, "%.1e", r.Orthogonality) }, false},
		{"check", checkWord, false},
		{"chose", func(r sweep.Record) string { return when(r.Chosen != r.Variant, "%s", r.Chosen) }, false},
	}
}

func inputLabel(r sweep.Record) string { return fmt.Sprintf("%s %g", r.Family, r.Cond) }

func checkWord(r sweep.Record) string {
	switch {
	case r.Unchecked:
		return ""
	case r.Failed():
		return "FAILED"
	case r.Promise:
		return "promise"
	case r.Gate:
		return "gate"
	}
	return "over gate"
}

// significant gives three digits or more, without an exponent.
func significant(x float64) string {
	decimals := 0
	for bound := 100.0; x != 0 && x < bound && decimals < 9; bound /= 10 {
		decimals++
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func times(ratio float64, known bool) string {
	if !known {
		return ""
	}
	return significant(ratio) + "×"
}

// printBench prints the records of one suite, all of which ran.
func printBench(cmd *cobra.Command, suite string, records []sweep.Record, eachStep bool) error {
	if len(records) == 0 {
		return nil
	}
	rows := make([][]string, len(records)+1)
	heading := []string{records[0].Device}
	if suite != "" {
		heading[0] = "suite " + suite + " on " + heading[0]
	}
	for _, column := range benchColumns(records) {
		cells := namesOf(records, column.cell)
		if same := len(slices.Compact(slices.Clone(cells))) == 1; same && (column.varying || cells[0] == "") {
			heading = append(heading, cells[0])
			continue
		}
		for i, cell := range append([]string{column.title}, cells...) {
			rows[i] = append(rows[i], cell)
		}
	}
	table := newTable(cmd)
	fmt.Fprintf(table, "%s\n%s\n\n", strings.Join(slices.DeleteFunc(heading, func(s string) bool { return s == "" }), ", "), libraryVersions(records))
	for _, row := range slices.Concat(rows, [][]string{nil}, slowestRows(records), meanRows(records)) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	for _, r := range records {
		for _, row := range profileRows(r, eachStep) {
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
	}
	return table.Flush()
}

func libraryVersions(records []sweep.Record) string {
	versions := map[string]string{}
	for _, r := range records {
		maps.Copy(versions, r.Libraries)
	}
	return strings.Join(namesOf(slices.Sorted(maps.Keys(versions)), func(name string) string { return name + " " + versions[name] }), ", ")
}

// slowestRows gives the slowest other input of each case that was also timed on Gaussian input.
func slowestRows(records []sweep.Record) [][]string {
	rows := [][]string{{"slowest inputs", "op", "dtype", "method", "Gaussian ms", "input", "ms", "over Gaussian"}}
	for _, gaussian := range records {
		others := sweep.Select(records, func(r sweep.Record) bool {
			_, known := sweep.OverGaussian([]sweep.Record{gaussian}, r)
			return known
		})
		if len(others) < 2 {
			continue
		}
		r := slices.MaxFunc(others, func(a, b sweep.Record) int { return cmp.Compare(a.MS, b.MS) })
		rows = append(rows, []string{
			r.ShapeLabel(), r.Op, r.DType, r.Label(), significant(gaussian.MS), inputLabel(r), significant(r.MS), times(r.MS/gaussian.MS, true),
		})
	}
	if len(rows) == 1 {
		return nil
	}
	return append(rows, nil)
}

// meanRows gives each method's geometric mean, and that of its speed-up over
// each peer on the inputs that both have.
func meanRows(records []sweep.Record) [][]string {
	methodOf := func(r sweep.Record) sweep.Case {
		r.Batch, r.M, r.N, r.Family, r.Cond = 0, 0, 0, "", 0
		return r.Case
	}
	rows := [][]string{{"geometric means", "op", "dtype", "cases", "ms", "speed-up"}}
	seen := map[sweep.Case]bool{}
	for _, r := range records {
		method := methodOf(r)
		if seen[method] {
			continue
		}
		seen[method] = true
		own := sweep.Select(records, func(r sweep.Record) bool { return methodOf(r) == method })
		label := r.Label()
		if r.Threads > 0 {
			label += fmt.Sprintf(" threads=%d", r.Threads)
		}
		if len(own) > 1 {
			rows = append(rows, []string{label, r.Op, r.DType, strconv.Itoa(len(own)), significant(sweep.GeometricMean(own)), meanSpeedUps(records, own)})
		}
	}
	if len(rows) == 1 {
		return nil
	}
	return append(rows, nil)
}

func meanSpeedUps(records, own []sweep.Record) string {
	var parts []string
	for _, peer := range []string{sweep.CuSOLVER, sweep.CuBLAS, sweep.OpenBLAS, sweep.Gonum} {
		theirs := sweep.Select(records, func(r sweep.Record) bool { return r.Implementation == peer })
		var ratios []sweep.Record
		for _, r := range own {
			if ratio, known := sweep.SpeedUp(theirs, r); known {
				ratios = append(ratios, sweep.Record{MS: ratio})
			}
		}
		if len(ratios) > 0 {
			least := slices.MinFunc(ratios, func(a, b sweep.Record) int { return cmp.Compare(a.MS, b.MS) }).MS
			parts = append(parts, fmt.Sprintf("%s %s (least %s of %d)", times(sweep.GeometricMean(ratios), true), peer, times(least, true), len(ratios)))
		}
	}
	return strings.Join(parts, ", ")
}

// profileRows gives the time of each step, or of each kind of step.
func profileRows(r sweep.Record, eachStep bool) [][]string {
	if len(r.Steps) == 0 {
		return nil
	}
	var sums []sweep.StepTime
	var total float64
	counts := map[string]int{}
	for i, s := range r.Steps {
		if s.Label = fmt.Sprintf("%d lane %d %s", i, s.Lane, s.Label); !eachStep {
			s.Label = s.Kind + " " + s.Method
		}
		total += s.MS
		if counts[s.Label]++; counts[s.Label] == 1 {
			sums = append(sums, s)
			continue
		}
		sum := &sums[slices.IndexFunc(sums, func(other sweep.StepTime) bool { return other.Label == s.Label })]
		sum.MS, sum.Flops, sum.Bytes = sum.MS+s.MS, sum.Flops+s.Flops, sum.Bytes+s.Bytes
	}
	rows := [][]string{
		{fmt.Sprintf("%v: %s ms, or %s ms with the steps one by one", r.Case, significant(r.MS), significant(total))},
		{"  step", "count", "µs", "share", "GFLOP/s", "GB/s"},
	}
	for _, s := range sums {
		rows = append(rows, []string{
			"  " + s.Label, strconv.Itoa(counts[s.Label]), significant(1e3 * s.MS), fmt.Sprintf("%.1f%%", 100*s.MS/total),
			fmt.Sprintf("%.0f", s.Flops/s.MS/1e6), fmt.Sprintf("%.0f", s.Bytes/s.MS/1e6),
		})
	}
	if r.Panels != (qrlib.PanelRoutes{}) {
		rows = append(rows, []string{"  " + r.Panels.String()})
	}
	return append(rows, nil)
}
