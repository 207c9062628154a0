package schedule

import (
	"fmt"
	"maps"
	"slices"
)

// audit follows a schedule symbolically. It reports the first step that would
// not give every column each earlier reflector exactly once and in order, scaled
// once and unscaled once, in every order of running that the lanes allow.
func audit(s *Schedule) error {
	clocks, err := laneClocks(s.Steps)
	if err != nil {
		return err
	}
	// Matrices between two of these bounds see the same steps.
	bounds := map[int]bool{0: true, s.Shape.Batch: true}
	for i, step := range s.Steps {
		if step.Matrices.Empty() || step.Matrices.Lo < 0 || step.Matrices.Hi > s.Shape.Batch {
			return fmt.Errorf("step %d has matrices %v", i, step.Matrices)
		}
		bounds[step.Matrices.Lo], bounds[step.Matrices.Hi] = true, true
	}
	delete(bounds, s.Shape.Batch)
	for _, matrix := range slices.Sorted(maps.Keys(bounds)) {
		a := auditor{Schedule: s, clocks: clocks, columns: make([]columnState, s.Shape.N), factors: map[factor]int{}}
		if err := a.follow(matrix); err != nil {
			return fmt.Errorf("matrix %d: %w", matrix, err)
		}
	}
	return nil
}

// laneClocks gives, for each step and lane, how many of the first steps are
// known to have finished in that lane before the step starts.
func laneClocks(steps []Step) ([]map[int]int, error) {
	clocks, lastOfLane := make([]map[int]int, len(steps)), map[int]int{}
	for i, step := range steps {
		waits := slices.Clone(step.After)
		if last, ok := lastOfLane[step.Lane]; ok {
			waits = append(waits, last)
		}
		clocks[i] = map[int]int{}
		for _, earlier := range waits {
			if earlier < 0 || earlier >= i {
				return nil, fmt.Errorf("step %d waits for step %d", i, earlier)
			}
			for lane, done := range clocks[earlier] {
				clocks[i][lane] = max(clocks[i][lane], done)
			}
			clocks[i][steps[earlier].Lane] = max(clocks[i][steps[earlier].Lane], earlier+1)
		}
		lastOfLane[step.Lane] = i
	}
	return clocks, nil
}

type columnState struct {
	measured, inH bool
	inBlockCopy   bool  // its unfinished rows are there, and not in H
	applied       int   // reflectors so far, its own included
	started       Range // reflectors whose W a Sweep has left
	unscaled      int   // rows of R
	touched       bool
	last          int // the latest step on it: in the end, the Panel that made its reflector
}

// factor names a T or a U in a block's workspace.
type factor struct {
	name              string
	block, reflectors Range
}

// auditor follows one matrix.
type auditor struct {
	*Schedule
	clocks  []map[int]int
	columns []columnState
	factors map[factor]int // and the step that finished each
	index   int
	err     error
}

func (a *auditor) follow(matrix int) error {
	for i, s := range a.Steps {
		if s.Matrices.Lo <= matrix && matrix < s.Matrices.Hi {
			a.index = i
			if a.step(s); a.err != nil {
				return fmt.Errorf("step %d, %+v: %w", i, s, a.err)
			}
		}
	}
	for j, c := range a.columns {
		if want := min(j+1, a.Shape.K()); c.applied != want || c.unscaled != want || !c.started.Empty() {
			return fmt.Errorf("column %d ends as %+v, want %d reflectors and rows", j, c, want)
		}
	}
	return nil
}

func (a *auditor) require(ok bool, problem string, j int) {
	if !ok && a.err == nil {
		a.err = fmt.Errorf("%s %d", problem, j)
	}
}

func (a *auditor) waitsFor(earlier int) {
	a.require(earlier < a.clocks[a.index][a.Steps[earlier].Lane], "races with step", earlier)
}

func (a *auditor) step(s Step) {
	for r, limit := range map[*Range]int{&s.Reflectors: a.Shape.K(), &s.Next: a.Shape.K(), &s.Block: a.Shape.K(), &s.Columns: a.Shape.N} {
		a.require(0 <= r.Lo && r.Lo <= r.Hi && r.Hi <= limit, "a range is not within", limit)
	}
	if a.err != nil {
		return
	}
	switch s.Kind {
	case Measure, Scale:
		a.touch(s.Columns, func(j int, c *columnState) {
			onlyCopies := s.Form == FusedForm
			a.require(c.measured == onlyCopies && !c.inH, "measures out of turn: column", j)
			c.measured, c.inH = true, s.Kind == Scale
		})
	case Panel:
		a.panel(s)
	case BuildT, BuildU, JoinT, JoinU:
		a.build(s)
	case Update:
		if s.Form == ResidentForm || s.Form == WideForm {
			a.resident(s)
			return
		}
		a.readReflectors(s, s.Reflectors)
		a.readFactor(s, map[bool]string{false: "T", true: "U"}[s.Form == WYForm], s.Reflectors)
		a.require(!s.Columns.Empty() && s.Columns.Lo >= s.Reflectors.Hi, "has no columns right of", s.Reflectors.Hi)
		a.apply(s, s.Columns, Range{})
	case Sweep:
		a.sweep(s)
	case Deflate:
		a.touch(Range{s.Columns.Lo, a.Shape.N}, func(j int, c *columnState) {
			a.require(c.inH && c.applied == s.Columns.Lo && c.started.Empty(), "tests an unfinished column", j)
		})
	case Unscale:
		a.touch(s.Columns, func(j int, c *columnState) {
			a.require(c.unscaled == 0, "unscales twice: column", j)
			c.unscaled = c.applied
		})
	default:
		a.require(false, "unknown kind of step", a.index)
	}
}

// touch visits columns that the step changes, or whose W it does.
func (a *auditor) touch(columns Range, visit func(j int, c *columnState)) {
	for j := columns.Lo; j < columns.Hi; j++ {
		c := &a.columns[j]
		if c.touched {
			a.waitsFor(c.last)
		}
		c.touched, c.last = true, a.index
		visit(j, c)
	}
}

// apply gives the step's reflectors to columns whose W must have been started for the given ones.
func (a *auditor) apply(s Step, columns, started Range) {
	a.touch(columns, func(j int, c *columnState) {
		a.require(c.measured && c.inH != s.ReadsInput, "reads the wrong copy of column", j)
		a.require(c.applied == s.Reflectors.Lo && c.started == started, "is out of turn for column", j)
		a.require(c.inBlockCopy == s.ReadsBlock, "looks in the wrong place for the unfinished rows of column", j)
		c.inBlockCopy = s.WritesBlock
		c.inH, c.applied, c.started = true, min(s.Reflectors.Hi, j+1), Range{}
		if s.Unscales {
			a.require(c.unscaled == s.Reflectors.Lo, "unscales out of turn: column", j)
			c.unscaled = c.applied
		}
	})
}

func (a *auditor) panel(s Step) {
	a.require(!s.Reflectors.Empty() && s.Method != "", "is an empty panel at", s.Reflectors.Lo)
	a.require(a.Options.CustomPanel == (s.Method == CustomMethod), "disobeys CustomPanel at", s.Reflectors.Lo)
	if s.ReadsInput && !s.Measures && s.Reflectors.Len()+s.Columns.Len() == a.Shape.N {
		a.touch(Range{0, a.Shape.N}, func(_ int, c *columnState) { c.measured = true })
		for j := range a.columns {
			a.columns[j].touched = false
		}
	}
	for j := s.Reflectors.Lo; j < max(s.Reflectors.Hi, s.Columns.Hi) && s.Measures; j++ {
		a.require(!a.columns[j].measured, "measures twice: column", j)
		a.columns[j].measured = true
	}
	a.apply(s, s.Reflectors, Range{})
	a.apply(s, s.Columns, Range{})
	if s.Packs || (a.Limits.GPU && s.Method == CholeskyMethod) {
		a.factors[factor{"T", s.Block, s.Reflectors}] = a.index
	}
}

// readReflectors checks that the reflectors exist where the step looks for them.
func (a *auditor) readReflectors(s Step, r Range) {
	for j := r.Lo; j < r.Hi && a.err == nil; j++ {
		c := a.columns[j]
		a.require(c.applied == j+1, "is too early for reflector", j)
		a.waitsFor(c.last)
		if maker := a.Steps[c.last]; s.Kind == Sweep || s.Form == ResidentForm || s.Form == WideForm {
			a.require(maker.Packs && maker.Products == s.Products, "finds no packed reflector", j)
		} else if s.Form != FusedForm {
			a.require(maker.Block == s.Block && s.Block.Lo <= j && j < s.Block.Hi, "has another workspace than reflector", j)
		}
	}
}

func (a *auditor) readFactor(s Step, name string, r Range) {
	maker, ok := a.factors[factor{name, s.Block, r}]
	a.require(ok, "finds no "+name+" from reflector", r.Lo)
	a.waitsFor(maker)
}

func (a *auditor) build(s Step) {
	name, whole := map[Kind]string{BuildT: "T", JoinT: "T", BuildU: "U", JoinU: "U"}[s.Kind], s.Reflectors
	if s.Kind == JoinT || s.Kind == JoinU {
		a.require(s.Next.Lo == s.Reflectors.Hi, "joins across a gap at", s.Next.Lo)
		a.readFactor(s, name, s.Reflectors)
		a.readFactor(s, name, s.Next)
		whole.Hi = s.Next.Hi
	}
	if s.Kind == JoinU { // which overwrites the first U
		delete(a.factors, factor{name, s.Block, s.Reflectors})
	}
	a.readReflectors(s, whole)
	a.factors[factor{name, s.Block, whole}] = a.index
}

func (a *auditor) sweep(s Step) {
	a.readReflectors(s, s.Reflectors)
	a.readReflectors(s, s.Next)
	if s.Reflectors.Empty() {
		a.touch(s.Columns, func(j int, c *columnState) {
			a.require(c.measured != s.Measures, "measures out of turn: column", j)
			a.require(c.inH != s.ReadsInput, "reads the wrong copy of column", j)
			c.measured = true
		})
	} else {
		a.require(!s.Measures, "measures while it applies reflector", s.Reflectors.Lo)
		a.apply(s, s.Columns, s.Reflectors)
	}
	for j := s.Columns.Lo; j < s.Columns.Hi && !s.Next.Empty(); j++ {
		c := &a.columns[j]
		a.require(c.applied == s.Next.Lo && c.started.Empty(), "starts out of turn for column", j)
		c.started = s.Next
	}
}

func (a *auditor) resident(s Step) {
	a.readReflectors(s, s.Reflectors)
	a.require(s.Reflectors.Lo%SweepWidth == 0 && s.Columns.Lo >= s.Reflectors.Hi, "has no whole panels before column", s.Columns.Lo)
	if s.Form == WideForm {
		a.require(s.Reflectors.Len() <= WidePanels*SweepWidth && !s.Measures, "is too much for a wide update: reflector", s.Reflectors.Hi)
	}
	for j := s.Columns.Lo; j < s.Columns.Hi; j++ {
		a.require(a.columns[j].measured != s.Measures, "measures out of turn: column", j)
		a.columns[j].measured = true
	}
	for j, c := range a.columns {
		overwritten := s.WritesBlock && c.inBlockCopy && (j < s.Columns.Lo || j >= s.Columns.Hi)
		a.require(!overwritten, "writes the block's copy while that still holds column", j)
	}
	a.apply(s, s.Columns, Range{})
}
