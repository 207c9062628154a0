package gpu

// tunedLowerings are the steps of the schedules that the planner chooses by itself.
func tunedLowerings() map[key]lowering { return nil }
