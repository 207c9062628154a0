package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
)

func init() { register(newMergeCommand) }

func newMergeCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "merge SHARD.npz... -o OUT.npz",
		Short: "Join the outputs of 'factor --shard'",
		Long: `Join the outputs of 'qrlab factor --shard', given in any order, into one file with
the input's batch dimensions. Every shard of the job must be there, once.`,
		Example: "  qrlab merge parts/*.npz -o factors.npz",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return merge(cmd, paths, output) },
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the .npz `file` to write")
	return cmd
}

func merge(cmd *cobra.Command, paths []string, output string) error {
	if output == "" {
		return usagef("merge needs -o OUT.npz")
	}
	if strings.HasSuffix(paths[0], ".jsonl") {
		return usagef("the results of sweeps are joined by 'qrlab sweep merge'")
	}
	if err := checkOutput(cmd, output, paths); err != nil {
		return err
	}
	progress, finish := lazyProgress(cmd, "merging")
	defer finish()
	merged, err := filejob.Merge(cmd.Context(), paths, output, progress)
	if err != nil {
		return err
	}
	if count := len(merged.Unchecked); count > 0 {
		warnf(cmd, "%d of the shards, first %s, have no checksums: their precision, and their input after its first matrix, were not compared", count, merged.Unchecked[0])
	}
	if wantsJSON(cmd) {
		shapes := map[string][]int{}
		for _, a := range merged.Arrays {
			shapes[a.Name] = a.Dims
		}
		return printJSON(cmd, map[string]any{"output": output, "shards": len(paths), "arrays": shapes})
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", output, listArrays(merged.Arrays))
	return err
}
