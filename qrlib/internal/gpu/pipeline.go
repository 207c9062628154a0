package gpu

// pipelineLowerings are the steps that spread a panel over a pipeline of warps or blocks.
func pipelineLowerings() map[key]lowering { return nil }
