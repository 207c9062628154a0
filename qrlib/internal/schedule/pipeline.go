package schedule

// pipelineVariants spread a panel over warps or blocks that run in a pipeline.
func pipelineVariants() []Entry { return nil }
