package schedule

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
		Limits:  "Any shape, in float32. A panel too tall for the registers of the whole device is grid-panel's.",
		Sources: []string{"panels/row_panel.cu", "panels/row_tile.cuh", "panels/row_exchange.cuh", "sweep/sweep.cu"},
		plan:    func(p *planner) error { return p.streamed(paysToOverlap(p.Shape) && p.rowsFitRegisters()) },
	}
}

// sweepPanels gives the method of the panels between Sweep steps, and the most columns of the last one.
func (p *planner) sweepPanels() (method Method, lastWidth int) {
	switch {
	case p.Chosen != HouseholderLookAhead:
		return CholeskyMethod, lastPanelWidth
	case p.rowsFitRegisters():
		return RowMethod, SweepWidth
	}
	return GridMethod, SweepWidth
}

func (p *planner) rowsFitRegisters() bool { return p.Shape.M <= RowBlockRows*p.Limits.Processors }

// sweepPanelsFit says why the device cannot factor those panels.
func (p *planner) sweepPanelsFit() error {
	if p.Chosen != HouseholderLookAhead {
		return p.choleskyFits()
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
