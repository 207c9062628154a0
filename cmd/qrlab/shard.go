package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// shard is the value of --shard I/N. Count is zero if the flag was not given.
type shard struct{ Index, Count int }

func shardFlag(cmd *cobra.Command, s *shard) {
	cmd.Flags().Var(s, "shard", "do only part I of N, for a job array; I runs from 0 to N-1")
}

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

func (s *shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return errors.New("give I/N with I from 0 to N-1, such as 0/8")
	}
	*s = shard{index, count}
	return nil
}
