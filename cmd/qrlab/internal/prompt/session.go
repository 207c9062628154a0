// Package prompt is "qrlab repl": Go, an entry at a time, on the GoNB kernel.
//
// The kernel compiles each cell as a new program, and keeps no value. So each entry
// is type-checked here and made into a whole program, which loads the variables
// that it uses from files and saves them again when it is done. Functions, types
// and constants are kept as source.
package prompt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/qrlab/qrlab/internal/notebook"
	runner "github.com/qrlab/qrlab/notebooks/lab/entry"
)

// prelude is declared before the first entry.
func prelude(p *packages) []declaration {
	return []declaration{
		{names: []string{"ctx"}, source: fmt.Sprintf("var ctx = %s.Background()", p.alias("context"))},
		{names: []string{"must"}, source: fmt.Sprintf("func must[T any](value T, err error) T { return %s.Must(value, err) }", p.alias(p.byName["lab"]))},
	}
}

// session is a kernel and the memory of its entries.
type session struct {
	console  *notebook.Console
	packages *packages
	memory   *memory
	output   *output
	values   string // the folder of the variables' files
	runs     int
}

// kernelError is a failure after which no entry can run.
type kernelError struct{ error }

// errReported is the failure of an entry whose program has said why.
var errReported = errors.New("the entry failed")

func openSession(ctx context.Context, out *output) (*session, error) {
	module, err := notebook.FindModule(".")
	if err != nil {
		return nil, err
	}
	tools, err := notebook.FindTools(ctx, module)
	if err != nil {
		return nil, err
	}
	// Without cgo an entry links faster. Without a traceback a panic is one line.
	variables := []string{"CGO_ENABLED=" + cmp.Or(os.Getenv("CGO_ENABLED"), "0"), "GOTRACEBACK=" + cmp.Or(os.Getenv("GOTRACEBACK"), "none")}
	s := &session{memory: newMemory(), output: out}
	if s.packages, err = newPackages(ctx, module, append(notebook.Environment(), variables...)); err != nil {
		return nil, err
	}
	for _, d := range prelude(s.packages) {
		s.memory.declare(d)
	}
	if s.console, err = notebook.OpenConsole(ctx, tools, ".", module, variables...); err != nil {
		return nil, err
	}
	s.values = filepath.Join(s.console.Folder(), "values")
	if err := os.Mkdir(s.values, 0o700); err != nil {
		s.console.Close()
		return nil, err
	}
	return s, nil
}

// evaluate runs an entry. One that fails leaves the memory as it was.
func (s *session) evaluate(ctx context.Context, text string) error {
	e, err := parseEntry(text)
	if err != nil {
		return err
	}
	next := s.memory.clone()
	if err := s.declare(e, next); err != nil {
		return err
	}
	d, err := check(e, next, s.packages)
	if err != nil {
		return err
	}
	defer s.removeStaleFiles()
	if len(e.statements) > 0 {
		if err := s.run(ctx, d, next); err != nil {
			return err
		}
	}
	s.memory = next
	return nil
}

// declare adds an entry's imports and declarations to a memory.
func (s *session) declare(e entry, m *memory) error {
	for _, spec := range e.imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
		imported, err := s.packages.Import(importPath)
		if err != nil {
			return err
		}
		name := imported.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		switch name {
		case ".":
			return errors.New("the prompt takes no import with a dot; give the package a short name")
		case "_":
			name += " " + importPath
		}
		m.free(name)
		m.imports[name] = importPath
	}
	for _, d := range e.declarations {
		if slices.Contains(d.names, "main") || slices.Contains(d.names, "init") {
			return errors.New("the prompt needs no main or init; type their statements as they are")
		}
		m.declare(d)
	}
	return nil
}

// run runs an entry's statements, and notes in a memory where its variables are.
func (s *session) run(ctx context.Context, d *draft, m *memory) error {
	s.runs++
	outcomePath := filepath.Join(s.values, strconv.Itoa(s.runs))
	p := d.finish(m, s.packages, outcomePath)

	// The kernel would otherwise add the declarations of earlier cells.
	err := s.console.Run(ctx, "%reset\n%noautoget", silence{})
	if err == nil {
		err = s.console.Run(ctx, p.cell, s.output)
	}
	complained := s.output.endEntry()
	var failed *notebook.CellError
	switch {
	case errors.As(err, &failed) && failed.Exited && complained && (failed.Cause == "exit status 1" || failed.Cause == "exit status 2"):
		return errReported
	case failed != nil && failed.Cause == "signal: interrupt":
		return errors.New("interrupted")
	case failed != nil:
		return errors.New(failed.Cause)
	case err != nil:
		return kernelError{err}
	}

	data, err := os.ReadFile(outcomePath)
	if err != nil {
		return errors.New("the entry ended early, so it has changed no variable")
	}
	var outcome runner.Outcome
	if err := json.Unmarshal(data, &outcome); err != nil {
		return err
	}
	s.remember(m, p, outcome)
	return nil
}

func (s *session) remember(m *memory, p program, outcome runner.Outcome) {
	for path, indices := range outcome.Files {
		g := &group{path: path}
		for _, i := range indices {
			v := &p.saved[i]
			v.group, g.members = g, append(g.members, v)
			m.free(v.name)
			m.variables[v.name] = v
		}
	}
	for i, reason := range outcome.Refused {
		p.unsaved[p.saved[i].name] = reason
	}
	for _, name := range slices.Sorted(maps.Keys(p.unsaved)) {
		m.free(name)
		m.lost[name] = p.unsaved[name]
		s.output.note("%s will not last beyond this entry: %s. Use it in the entry that makes it.", name, p.unsaved[name])
	}
	for _, d := range prelude(s.packages) {
		if name := d.names[0]; m.lost[name] != "" {
			m.declare(d)
			s.output.note("%s is the prompt's own again.", name)
		}
	}
}

func (s *session) removeStaleFiles() {
	needed := s.memory.files()
	files, _ := os.ReadDir(s.values) // what stays is removed with the kernel's folder
	for _, file := range files {
		if path := filepath.Join(s.values, file.Name()); !needed[path] {
			os.Remove(path)
		}
	}
}
