package schedule

// memoryVariants differ in which memory of a GPU holds the panel.
func memoryVariants() []Entry { return nil }

// simplestMethod is the plainest panel method that suits these reflectors.
func (p *planner) simplestMethod(Range) Method { return ReflectorMethod }
