package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/prompt"
)

func init() { register(newREPLCommand) }

func newREPLCommand() *cobra.Command {
	var charts string
	cmd := &cobra.Command{
		Use:   "repl",
		Short: "Start a Go prompt with qrlab imported",
		Long: `Start a Go prompt with qrlab imported, on the GoNB kernel. It needs only Go.
An expression prints its value, variables last from entry to entry, and a chart is
saved as a file. When standard input is not a terminal, the entries are read from it.`,
		Example: `  qrlab repl
  echo 'qrlib.Describe[float32]("h100", qrlib.Shape{Batch: 640, M: 512, N: 512})' | qrlab repl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runPrompt(cmd, charts) },
	}
	cmd.Flags().StringVarP(&charts, "output", "o", ".", "`folder` for the charts")
	return cmd
}

func runPrompt(cmd *cobra.Command, charts string) error {
	if wantsJSON(cmd) {
		return usagef("the prompt has no --json")
	}
	if charts == "" {
		return usagef("--output is empty; use . for this folder")
	}
	if err := passOnDevice(cmd); err != nil {
		return err
	}
	options := prompt.Options{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Charts: charts}
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		return prompt.Converse(cmd.Context(), options)
	}
	return prompt.Script(cmd.Context(), cmd.InOrStdin(), options)
}
