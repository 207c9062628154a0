package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addGlobalFlags adds the flags that every command takes.
func addGlobalFlags(root *cobra.Command) {
	root.PersistentFlags().String("device", "auto", "where to run: auto, cpu, cuda or cuda:N")
	root.PersistentFlags().Bool("json", false, "print one JSON value and nothing else on standard output")
	completeFlag(root, "device", "auto", "cpu", "cuda")
}

// wantsJSON reports whether --json was given.
func wantsJSON(cmd *cobra.Command) bool {
	return cmd.Flag("json").Value.String() == "true"
}

// deviceName is the value of --device.
func deviceName(cmd *cobra.Command) string {
	return cmd.Flag("device").Value.String()
}

// completeFlag offers the values to shell completion.
func completeFlag(cmd *cobra.Command, name string, values ...string) {
	// This fails only for a flag that is missing or has its completions already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// choiceFlag adds a flag that takes one of a list of words. What *value holds
// is the default.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().Var(&choice{value, choices}, name, usage+": "+orList(choices))
	completeFlag(cmd, name, choices...)
}

type choice struct {
	value   *string
	choices []string
}

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.choices, word) {
		return fmt.Errorf("choose %s", orList(c.choices))
	}
	*c.value = word
	return nil
}

// orList joins words as "a, b or c".
func orList(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
