package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/notebook"
	"github.com/qrlab/qrlab/qrlib"
)

func init() { register(newNotebookCommand) }

func newNotebookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "notebook", Short: "Work with the course's notebooks"}
	cmd.AddCommand(newNotebookRunCommand(), newNotebookInitCommand())
	return cmd
}

func newNotebookRunCommand() *cobra.Command {
	var options notebook.Options
	cmd := &cobra.Command{
		Use:   "run FILE.ipynb...",
		Short: "Run notebooks on the GoNB kernel, without Jupyter",
		Long: `Run notebooks on the GoNB kernel, without Jupyter, and save each with its outputs
and its pictures. A compile error, a panic or a non-zero exit fails the notebook.`,
		Example: `  qrlab notebook run notebooks/00_tour.ipynb
  qrlab notebook run notebooks/*.ipynb --parallel 4 -o results`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return runNotebooks(cmd, paths, options) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.Folder, "output", "o", filepath.Join("build", "notebooks"), "`folder` for the executed notebooks and their pictures")
	flags.BoolVar(&options.InPlace, "in-place", false, "also save the outputs into each notebook that succeeds")
	flags.IntVarP(&options.Parallel, "parallel", "j", 1, "notebooks to run at once")
	flags.DurationVar(&options.Timeout, "timeout", 0, "time allowed for each notebook, such as 90s (default no limit)")
	return cmd
}

// notebookReport is one notebook in the output of --json.
type notebookReport struct {
	Source   string   `json:"source"`
	Saved    string   `json:"saved,omitempty"`
	Pictures []string `json:"pictures"`
	Seconds  float64  `json:"seconds"`
	Error    string   `json:"error,omitempty"`
}

func runNotebooks(cmd *cobra.Command, paths []string, options notebook.Options) error {
	if options.Parallel < 1 || options.Timeout < 0 || options.Folder == "" {
		return usagef("--parallel must be at least 1, --timeout not negative and --output not empty")
	}
	if err := passOnDevice(cmd); err != nil {
		return err
	}
	options.Finished = func(result notebook.Result) { reportNotebook(cmd, result) }
	results, err := notebook.Run(cmd.Context(), paths, options)
	if err != nil {
		return err
	}
	var reports []notebookReport
	var failures []string
	for _, result := range results {
		report := notebookReport{Source: result.Source, Saved: result.Saved, Pictures: append([]string{}, result.Pictures...), Seconds: result.Time.Seconds()}
		if result.Err != nil {
			report.Error = oneLine(result.Err)
			failures = append(failures, result.Source+": "+report.Error)
		}
		reports = append(reports, report)
	}
	if wantsJSON(cmd) {
		err = printJSON(cmd, reports)
	}
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "\n       "))
	}
	return err
}

// passOnDevice makes the device of --device the one that cells get by default.
func passOnDevice(cmd *cobra.Command) error {
	if !cmd.Flag("device").Changed {
		return nil
	}
	if _, err := qrlib.OpenDevice(deviceName(cmd)); errors.Is(err, qrlib.ErrOption) {
		return err
	}
	return os.Setenv("QRLAB_DEVICE", deviceName(cmd))
}

func reportNotebook(cmd *cobra.Command, result notebook.Result) {
	var failed *notebook.CellError
	switch {
	case errors.As(result.Err, &failed):
		notef(cmd, "%s failed in cell %d, and is saved that far as %s:\n%s", result.Source, failed.Cell, result.Saved, strings.TrimSpace(failed.Report))
	case result.Err == nil && !wantsJSON(cmd):
		line := fmt.Sprintf("%s ran in %.0f s: %s", result.Source, result.Time.Seconds(), result.Saved)
		if count := len(result.Pictures); count == 1 {
			line += ", with the picture " + result.Pictures[0]
		} else if count > 1 {
			line += fmt.Sprintf(", with the pictures %s to %s", result.Pictures[0], filepath.Base(result.Pictures[count-1]))
		}
		fmt.Fprintln(cmd.OutOrStdout(), line)
	}
}
