package schedule

// autoCPU plans the fastest schedule for a CPU.
func (p *planner) autoCPU() error {
	p.Chosen = CompactWY
	return p.compactWY()
}
