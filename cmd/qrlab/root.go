package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// commands holds a constructor for each subcommand.
var commands []func() *cobra.Command

// register adds a subcommand. Each command's file calls it from init.
func register(newCommand func() *cobra.Command) {
	commands = append(commands, newCommand)
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot(stdout, stderr)
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of a nil slice
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil {
		fmt.Fprintln(stderr, "qrlab: interrupted")
		return exitInterrupted
	}
	status := exitStatus(err)
	if status == exitUsage {
		fmt.Fprintf(stderr, "qrlab: %s (see '%s --help')\n", oneLine(err), cmd.CommandPath())
	} else {
		fmt.Fprintf(stderr, "qrlab: %s\n", message(err))
	}
	return status
}

func newRoot(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "qrlab",
		Short: "Batched Householder QR on NVIDIA GPUs and CPUs",
		Example: `  qrlab info
  qrlab factor a.npy -o factors.npz
  qrlab solve a.csv b.csv
  qrlab fit table.csv --y response
  qrlab bench --suite ranked --peers`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	addGlobalFlags(root)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	root.InitDefaultCompletionCmd()
	markFailures(root)
	return root
}

// markFailures tells the errors of running commands from those of cobra's
// parsing, which are all bad usage. It also makes a group of commands refuse a
// name that it does not have, where cobra would print help and succeed.
func markFailures(cmd *cobra.Command) {
	if body := cmd.RunE; body != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := body(cmd, args); err != nil {
				return failure{err}
			}
			return nil
		}
	} else if cmd.Run == nil {
		cmd.Args = noUnknownCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, child := range cmd.Commands() {
		markFailures(child)
	}
}

func noUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	text := fmt.Sprintf("unknown command %q", args[0])
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		text += "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return errors.New(text)
}
