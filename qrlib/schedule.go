package qrlib

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Schedule describes a planned operation. It is a copy: changing it
// changes no plan.
type Schedule struct {
	Device    string // the device's name
	Shape     Shape
	Float64   bool
	Variant   Variant   // the one that the steps follow: never AutoVariant, and empty if none factors
	Precision Precision // as asked for; each step has the arithmetic it chose
	// Steps are in an order in which they could run one by one.
	Steps []Step
	// Operation is what the steps do.
	Operation Operation
}

func viewSchedule(s *schedule.Schedule) *Schedule {
	view := &Schedule{
		Device: s.Limits.Name, Shape: Shape(s.ShapeOfA()), Float64: s.Options.Element == element.Float64,
		Variant: Variant(s.Chosen), Precision: Precision(s.Options.Precision),
		Steps: make([]Step, len(s.Steps)), Operation: operationOf(s.Job),
	}
	for i, step := range s.Steps {
		view.Steps[i] = viewStep(step, s)
	}
	return view
}

// String prints a heading and one line a step.
func (s *Schedule) String() string {
	if s == nil {
		return "no schedule"
	}
	return s.heading() + "\n" + formatTable(stepRows(s.Steps))
}

func (s *Schedule) heading() string {
	element, steps := "float32", "steps"
	if s.Float64 {
		element = "float64"
	}
	if len(s.Steps) == 1 {
		steps = "step"
	}
	var facts []string
	if s.Operation != OpFactor && s.Operation != "" {
		facts = append(facts, string(s.Operation))
	}
	if s.Variant != "" {
		facts = append(facts, fmt.Sprintf("variant %s, precision %s", s.Variant, s.Precision))
	}
	facts = append(facts, fmt.Sprint(len(s.Steps), " ", steps))
	return fmt.Sprintf("%v %s on %s: %s", s.Shape, element, s.Device, strings.Join(facts, ", "))
}

// stepRows gives a header and the cells of each step. What all steps have in
// common, such as a single lane, is left blank.
func stepRows(steps []Step) [][]string {
	lanes := slices.ContainsFunc(steps, func(s Step) bool { return s.Lane != 0 })
	split := slices.ContainsFunc(steps, func(s Step) bool { return s.Matrices != steps[0].Matrices })
	rows := [][]string{{"step", "kind", "method", "target", "matrices", "reflectors", "next", "rows", "terms", "columns", "products", "lane", "after"}}
	for i, s := range steps {
		var matrices, lane, summed string
		if s.Terms.Len() > 0 { // in other steps the rows follow from the reflectors
			summed = s.Rows.String()
		}
		if split {
			matrices = s.Matrices.String()
		}
		if lanes {
			lane = strconv.Itoa(s.Lane)
		}
		rows = append(rows, []string{
			strconv.Itoa(i), string(s.Kind), s.Method, s.Target, matrices, s.Reflectors.String(), s.Next.String(),
			summed, s.Terms.String(), s.Columns.String(), s.products(), lane, strings.Trim(fmt.Sprint(s.After), "[]"),
		})
	}
	return rows
}

// formatTable aligns the rows, leaving out each column that has only its header.
func formatTable(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	used := make([]bool, len(rows[0]))
	for _, row := range rows[1:] {
		for j, cell := range row {
			used[j] = used[j] || cell != ""
		}
	}
	for _, row := range rows {
		for j, cell := range row {
			if used[j] {
				_, _ = fmt.Fprint(table, cell, "\t")
			}
		}
		_, _ = fmt.Fprintln(table)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}
