package main

import (
	"io"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/notebook"
)

func ran(source, printed string) []check {
	outputs := []notebook.Output{{Stream: "stdout", Text: notebook.Text(printed)}}
	return checksOf(&notebook.Notebook{Cells: []notebook.Cell{{Source: notebook.Text(source), Outputs: outputs}}})
}

func TestAudit(t *testing.T) {
	const strict, lax = "exercise.Check(\"a\", func() error {\n\treturn test()\n})", "exercise.Check(\"a\", func() error {\n\treturn nil\n})"
	for _, c := range []struct {
		stub, solution, source string
		requireAll             bool
		fault                  string
	}{
		{"✗ a: no", "✓ a: passed", strict, true, ""},
		{"∅ a: no g++", "∅ a: no g++", strict, false, ""},
		{"∅ a: no g++", "∅ a: no g++", strict, true, "no g++"},
		{"", "", strict, false, "no exercise"},
		{"✓ a: passed", "✓ a: passed", strict, false, "stub must fail"},
		{"✗ a: no", "✗ a: no", strict, false, "solution must pass"},
		{"✗ a: no", "✓ a: passed", lax, false, "other code"},
		{"✗ a: no\n✗ a: no", "✓ a: passed", strict, false, "no solution"},
		{"✗ a: no", "✓ a: passed\n✓ b: passed", strict, false, "does not set"},
	} {
		err := audit(io.Discard, ran(strict, c.stub), ran(c.source, c.solution), c.requireAll)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
