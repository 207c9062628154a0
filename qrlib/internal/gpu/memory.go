package gpu

// memoryLowerings are the steps that differ in which memory holds the panel.
func memoryLowerings() map[key]lowering { return nil }
