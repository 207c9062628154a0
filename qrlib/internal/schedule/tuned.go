package schedule

// tunedVariants are the schedules that AutoVariant chooses from, and itself.
func tunedVariants() []Entry {
	return []Entry{{
		Name: AutoVariant, CPU: true,
		Idea:   "The fastest schedule for the shape and the device.",
		Limits: "Any shape.",
		plan:   (*planner).auto,
	}}
}

func (p *planner) auto() error {
	if !p.Limits.GPU {
		return p.autoCPU()
	}
	p.Chosen = CompactWY
	return p.compactWY()
}
