package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

const library = `package p
const Mode = "fast"
var Limit int
type Float interface{ float32 | float64 }
type Box[T Float] struct{ Data []T; inner; hidden int }
type inner struct{ Shown int }
func (b Box[T]) Len() int { return 0 }
func New[T Float](size int, rest ...string) *Box[T] { return nil }
`

func describeSource(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}

func TestOnlyBreakingChangesAreReported(t *testing.T) {
	recorded := describeSource(t, library)
	for _, c := range []struct {
		from, to string
		breaks   bool
	}{
		{"size int", "length int", false},
		{"hidden int", "Added int", false},
		{"var Limit int", "var Limit, More int", false},
		{"var Limit int", "", true},
		{`"fast"`, `"slow"`, true},
		{"size int", "size int64", true},
		{"...string", "[]string", true},
		{"Data []T", "Data *T", true},
		{"Shown int", "shown int", true},
		{"(b Box[T])", "(b *Box[T])", true},
		{"float32 | float64", "float32", true},
	} {
		broken := missing(recorded, describeSource(t, strings.Replace(library, c.from, c.to, 1)))
		if (len(broken) > 0) != c.breaks {
			t.Errorf("%q to %q: reported %q, want a break: %v", c.from, c.to, broken, c.breaks)
		}
	}
}
