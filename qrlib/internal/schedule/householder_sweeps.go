package schedule

import "fmt"

// HouseholderLookAhead is LookAhead for a GPU with slow float64.
const HouseholderLookAhead Variant = "householder-look-ahead"

const (
	// RowMethod holds a panel's rows in the registers of one block or several, and leaves V and T for a Sweep.
	RowMethod Method = "row-blocks"
	// Float32Method makes a Pack step form T without float64.
	Float32Method Method = "float32"
)

// RowBlockRows is the most rows that a block of RowMethod holds. They fill half of a multiprocessor's registers.
const RowBlockRows = 512

func householderSweepsEntry() Entry {
	return Entry{
		Name: HouseholderLookAhead,
		Idea: "The look-ahead's sweeps, with no float64: each panel is factored by plain reflectors in registers, " +
			"and the one sum that a column takes gives a column of VᵀV as well.",
		Limits:  fmt.Sprintf("Up to %d rows for each multiprocessor, in float32.", RowBlockRows),
		Sources: []string{"panels/row_panel.cu", "panels/row_tile.cuh", "panels/row_exchange.cuh", "sweep/sweep.cu"},
		plan:    func(p *planner) error { return p.streamed(paysToOverlap(p.Shape)) },
	}
}

// sweepPanels gives the method of the panels between Sweep steps, and the most columns of the last one.
func (p *planner) sweepPanels() (method Method, lastWidth int) {
	if p.Chosen == HouseholderLookAhead {
		return RowMethod, SweepWidth
	}
	return CholeskyMethod, lastPanelWidth
}

// sweepPanelsFit says why the device cannot factor those panels.
func (p *planner) sweepPanelsFit() error {
	if p.Chosen != HouseholderLookAhead {
		return p.choleskyFits()
	}
	if most := RowBlockRows * p.Limits.Processors; p.Shape.M > most {
		return fmt.Errorf("its panel is in registers, which hold at most %d rows", most)
	}
	return nil
}

// packMethod is the Method of a Pack step. The default sums VᵀV in float64.
func (p *planner) packMethod() Method {
	if p.Limits.FastFloat64 && p.Chosen != HouseholderLookAhead {
		return ""
	}
	return Float32Method
}
