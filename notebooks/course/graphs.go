package course

import (
	"fmt"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
)

// Tree draws TSQR on four blocks of rows.
func Tree() *plots.Figure {
	const rows, factors, result = "rows of A, factored side by side", "two triangles, stacked and factored", "the result"
	var boxes []plots.Box
	var edges []plots.Edge
	add := func(level, centre int, group, text string, from ...int) {
		for _, child := range from {
			edges = append(edges, plots.Edge{From: child, To: len(boxes)})
		}
		boxes = append(boxes, plots.Box{Rows: span(3*level, 3*level+1), Columns: span(centre-2, centre+2), Group: group, Text: text})
	}
	for leaf := range 4 {
		add(0, 2+6*leaf, rows, fmt.Sprintf("A%d = Q%[1]d·R%[1]d", leaf+1))
	}
	add(1, 5, factors, "[R1; R2] = Q5·R5", 0, 1)
	add(1, 17, factors, "[R3; R4] = Q6·R6", 2, 3)
	add(2, 11, result, "[R5; R6] = Q7·R", 4, 5)
	return plots.Graph("TSQR: only small triangles travel", nil, boxes, edges)
}

// Dependencies draws the first steps of a schedule, with a row for each stream. An arrow
// says that a step must wait for another. The boxes' widths say nothing of time.
func Dependencies(s *qrlib.Schedule, steps int) *plots.Figure {
	const panel, sweep, other = "panel", "sweep", "scaling"
	const width, pitch = 5, 6
	var boxes []plots.Box
	var edges []plots.Edge
	latest := map[int]int{} // the last step of each stream so far
	for i, step := range s.Steps[:min(steps, len(s.Steps))] {
		box := plots.Box{Rows: span(5*step.Lane, 5*step.Lane+3), Group: other, Text: string(step.Kind)}
		switch step.Kind {
		case qrlib.StepPanel:
			box.Group, box.Text = panel, fmt.Sprint("panel ", step.Reflectors)
		case qrlib.StepSweep:
			box.Group, box.Text = sweep, fmt.Sprint(sweepName(step), " ", step.Columns)
		}
		waits, left := step.After, 0
		if previous, ok := latest[step.Lane]; ok {
			waits = append([]int{previous}, waits...)
		}
		for _, earlier := range waits {
			edges, left = append(edges, plots.Edge{From: earlier, To: i}), max(left, boxes[earlier].Columns.Lo+pitch)
		}
		box.Columns, latest[step.Lane] = span(left, left+width), i
		boxes = append(boxes, box)
	}
	return plots.Graph(fmt.Sprintf("The first steps of %s, and what each waits for", s.Variant), []string{sweep, panel, other}, boxes, edges).
		Noted(fmt.Sprintf("%v, planned for %s. Each row is a stream, and the numbers are columns. The widths say nothing of time.", s.Shape, s.Device))
}

func sweepName(step qrlib.Step) string {
	switch {
	case step.Lane%2 == 1:
		return "far"
	case step.Next.Len() == 0:
		return "narrow"
	}
	return "near"
}
