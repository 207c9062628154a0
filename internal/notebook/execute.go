package notebook

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CellError is the failure of one cell: a compile error, a panic or a non-zero
// exit.
type CellError struct {
	Cell   int    // counted from 1 among the code cells, as Jupyter shows it
	Cause  string // in one line
	Report string // all that the compiler or the program said
	Exited bool   // the program ran, and Cause is only how it ended
}

// Error gives the cell and the cause.
func (e *CellError) Error() string { return fmt.Sprintf("cell %d: %s", e.Cell, e.Cause) }

var (
	telling = regexp.MustCompile(`(?m)^((?:panic|fatal error): .*)|\.go:\d+:\d+: (.*)`)
	colour  = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// causeOf picks a panic, the first compile error, or else the last line that is
// not just the exit status.
func causeOf(text string) string {
	if found := telling.FindStringSubmatch(text); found != nil {
		return found[1] + found[2]
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if last := len(lines) - 1; last > 0 && strings.HasPrefix(lines[last], "exit status ") {
		return lines[last-1]
	}
	return lines[len(lines)-1]
}

// makesWorkspace reports whether a cell creates go.work, and would fail to if it
// were there.
func (n *Notebook) makesWorkspace() bool {
	creates := regexp.MustCompile(`(?m)^!\*\s*go work init`)
	return slices.ContainsFunc(n.Cells, func(c Cell) bool { return c.IsCode() && creates.MatchString(string(c.Source)) })
}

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
	where := setting{dir: dir}
	if !n.makesWorkspace() {
		if where.module, err = FindModule(dir); err != nil {
			return err
		}
	}
	n.clear()
	k, err := startKernel(ctx, tools, where)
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
			clean := func(text string) string { return colour.ReplaceAllString(paths.rewrite(text), "") }
			return &CellError{Cell: count, Cause: causeOf(clean(outputs.failure)), Report: clean(cmp.Or(outputs.traceback, outputs.failure))}
		}
	}
	return nil
}
