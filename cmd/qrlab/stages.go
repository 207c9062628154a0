package main

import (
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

// stageBars shows a progress bar for each stage of a long job in turn.
type stageBars struct {
	cmd   *cobra.Command
	stage string
	bar   *progressbar.ProgressBar
}

// report has the form of the library's Progress fields. A bar that cannot be
// drawn is no reason to stop the job.
func (s *stageBars) report(stage string, done, total int) {
	if total == 0 {
		return
	}
	if s.bar == nil || stage != s.stage || total != s.bar.GetMax() {
		s.end()
		s.stage, s.bar = stage, newProgress(s.cmd, total, stage)
	}
	_ = s.bar.Set(done)
}

func (s *stageBars) end() {
	if s.bar != nil && !s.bar.IsFinished() {
		_ = s.bar.Exit()
	}
	s.bar = nil
}
