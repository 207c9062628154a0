package notebook

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// CellError is the failure of one cell: a compile error, a panic or a non-zero
// exit.
type CellError struct {
	Cell   int    // counted from 1 among the code cells, as Jupyter shows it
	Report string // what the compiler or the program said
}

// Error gives the cell and the report's most telling line.
func (e *CellError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.Report), "\n")
	telling := lines[len(lines)-1]
	for _, line := range lines {
		if cause.MatchString(line) {
			telling = line
			break
		}
	}
	return fmt.Sprintf("cell %d: %s", e.Cell, strings.TrimSpace(telling))
}

var (
	cause  = regexp.MustCompile(`^(panic|fatal error): |\.go:\d+:\d+: `)
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// Execute runs the code cells in order on a new kernel whose working folder is
// dir, and replaces their outputs. It stops at the first cell that fails, with
// a *CellError.
func (n *Notebook) Execute(ctx context.Context, tools Tools, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	n.clear()
	k, err := startKernel(ctx, tools, dir)
	if err != nil {
		return err
	}
	defer k.close()

	paths := newAliases(dir, k.folder)
	outputs := collector{displays: map[string]place{}}
	count := 0
	for i := range n.Cells {
		cell := &n.Cells[i]
		if !cell.IsCode() || strings.TrimSpace(string(cell.Source)) == "" {
			continue
		}
		count++
		cell.Count = strconv.AppendInt(nil, int64(count), 10)
		err := k.execute(ctx, string(cell.Source), func(m message) { outputs.add(cell, m) })
		paths.hide(cell)
		if err != nil {
			return fmt.Errorf("cell %d: %w", count, err)
		}
		if outputs.failure != "" {
			return &CellError{Cell: count, Report: colour.ReplaceAllString(paths.rewrite(outputs.failure), "")}
		}
	}
	return nil
}
