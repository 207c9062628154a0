package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab"
)

func newNotebookInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Lay out the course in a folder, ready to run",
		Long: `Lay out the course in a folder: the notebooks, and the sources that they import.
Running them needs Go. No file that is already there is replaced.`,
		Example: `  qrlab notebook init course
  qrlab notebook run course/notebooks/00_tour.ipynb`,
		Args: files("one DIR", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return initCourse(cmd, args[0]) },
	}
}

func initCourse(cmd *cobra.Command, dir string) error {
	if dir == "" {
		return usagef("DIR is empty; use . for this folder")
	}
	written, err := qrlab.WriteSources(dir)
	if err != nil {
		return err
	}
	notebooks := filepath.Join(dir, "notebooks")
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]any{"notebooks": notebooks, "written": written})
	}
	table := newTable(cmd)
	fmt.Fprintf(table, "The course is in %s. Next:\n", notebooks)
	fmt.Fprintf(table, "  qrlab notebook run %s\truns the tour\n", filepath.Join(notebooks, "00_tour.ipynb"))
	fmt.Fprintf(table, "  make -C %s lab\topens JupyterLab\n", dir)
	return table.Flush()
}
