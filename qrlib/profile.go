package qrlib

import (
	"fmt"
	"time"
)

// Profile is the measured time of each step of a schedule.
type Profile struct {
	Schedule *Schedule
	Steps    []StepTime
	// Panels counts a GPU's Cholesky panels. It is zero on a CPU, and in a schedule without any.
	Panels PanelRoutes
}

// PanelRoutes counts Cholesky panels, over all matrices, by the route that their data made them take.
type PanelRoutes struct {
	// OnePass counts the well-conditioned and the triangular panels.
	OnePass int `json:"one_pass"`
	// TwoPasses counts the float32 panels that were made well conditioned first, at two to three times the cost.
	TwoPasses int `json:"two_passes"`
	// Reflectors counts those that took a pass for each column, at ten times the cost or more.
	Reflectors int `json:"reflectors"`
}

// String gives the three counts.
func (r PanelRoutes) String() string {
	return fmt.Sprintf("Cholesky panels: %d in one pass, %d in two, %d by plain reflectors", r.OnePass, r.TwoPasses, r.Reflectors)
}

// StepTime is a step and how long it took.
type StepTime struct {
	Step
	Time time.Duration
}

// Total is the sum of the steps' times. A run can take less, since it overlaps
// the lanes and has nothing between its steps.
func (p *Profile) Total() time.Duration {
	if p == nil {
		return 0
	}
	var total time.Duration
	for _, s := range p.Steps {
		total += s.Time
	}
	return total
}

// String prints the schedule with each step's time, its share of the total,
// and the rates of arithmetic and traffic that it reached.
func (p *Profile) String() string {
	if p == nil || p.Schedule == nil {
		return "no profile"
	}
	steps := make([]Step, len(p.Steps))
	for i, s := range p.Steps {
		steps[i] = s.Step
	}
	rows, total := stepRows(steps), max(p.Total(), 1)
	rows[0] = append(rows[0], "µs", "share", "GFLOP/s", "GB/s")
	for i, s := range p.Steps {
		nanoseconds := float64(max(s.Time, 1))
		rows[i+1] = append(rows[i+1], fmt.Sprintf("%.1f", nanoseconds/1e3), fmt.Sprintf("%.1f%%", 100*nanoseconds/float64(total)),
			fmt.Sprintf("%.1f", s.Flops/nanoseconds), fmt.Sprintf("%.1f", s.Bytes/nanoseconds))
	}
	heading := fmt.Sprintf("%s, %.3f ms", p.Schedule.heading(), p.Total().Seconds()*1e3)
	if p.Panels != (PanelRoutes{}) {
		heading += "\n" + p.Panels.String()
	}
	return heading + "\n" + formatTable(rows)
}
