package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

const greeting = "Go, with qrlab imported. :help shows how, Tab completes, and Ctrl-D leaves."

const help = `An expression prints its value, and variables last from entry to entry. No package of
qrlab or of Go needs an import. ctx and must(value, err) are defined.

    a := must(qrlib.WrapBatch([]float64{3, 1, 4, 2}, 1, 2, 2))
    f := must(qrlib.Factor(ctx, a))
    f.R()
    plots.HeatMap("R", plots.MatrixOf("R", f.R(), 0))

:doc NAME        the documentation of qrlib, qrlib.Factor and the like
:vars            the variables, with their types
:forget NAME...  frees names
:quit            leaves, as Ctrl-D does; Ctrl-C stops an entry`

var commandNames = []string{":doc", ":forget", ":help", ":quit", ":vars"}

// command obeys a line that begins with a colon. To leave, it returns io.EOF.
func (s *session) command(ctx context.Context, line string) error {
	words := strings.Fields(line)
	switch words[0] {
	case ":help":
		fmt.Fprintln(s.output.stdout, help)
		return nil
	case ":doc":
		return s.document(ctx, words[1:])
	case ":vars":
		table := tabwriter.NewWriter(s.output.stdout, 0, 0, 2, ' ', 0)
		for _, name := range slices.Sorted(maps.Keys(s.memory.variables)) {
			fmt.Fprintf(table, "%s\t%s\n", name, s.memory.variables[name].shortType)
		}
		return table.Flush()
	case ":forget":
		return s.forget(words[1:])
	case ":quit":
		return io.EOF
	}
	return fmt.Errorf("unknown command %s; choose from %s", words[0], strings.Join(commandNames, ", "))
}

func (s *session) document(ctx context.Context, names []string) error {
	if len(names) != 1 {
		return errors.New(":doc takes one name, such as qrlib.Factor")
	}
	name, symbol, _ := strings.Cut(names[0], ".")
	importPath := s.packagePath(name)
	if importPath == "" {
		return fmt.Errorf("%s is not a package; write a name such as qrlib.Batch.Set", name)
	}
	text, err := s.packages.goCommand(ctx, strings.Fields("doc "+importPath+" "+symbol)...)
	if err == nil {
		fmt.Fprintln(s.output.stdout, text)
	}
	return err
}

func (s *session) forget(names []string) error {
	if len(names) == 0 {
		return errors.New(":forget takes the names to free")
	}
	next := s.memory.clone()
	for _, name := range names {
		if !s.memory.knows(name) {
			return fmt.Errorf("undefined: %s", name)
		}
		next.free(name)
	}
	s.memory = next
	s.removeStaleFiles()
	return nil
}
