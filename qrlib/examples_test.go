package qrlib_test

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

//go:embed *.go
var sources embed.FS

func isUnexported(receiver ast.Expr) bool {
	return !token.IsExported(strings.TrimPrefix(types.ExprString(receiver), "*"))
}

// Each function has an Example of its own, and each method is called in one.
func TestEverythingPublicHasAnExample(t *testing.T) {
	t.Parallel()
	var examples strings.Builder
	var wanted []string
	for _, entry := range must(sources.ReadDir("."))(t) {
		text := must(sources.ReadFile(entry.Name()))(t)
		if strings.HasPrefix(entry.Name(), "example_") {
			examples.Write(text)
		}
		if strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		file := must(parser.ParseFile(token.NewFileSet(), entry.Name(), text, 0))(t)
		for _, declaration := range file.Decls {
			switch f, ok := declaration.(*ast.FuncDecl); {
			case !ok || !f.Name.IsExported() || f.Name.Name == "String" || f.Name.Name == "Error":
			case f.Recv == nil:
				wanted = append(wanted, "func Example"+f.Name.Name+"(")
			case !isUnexported(f.Recv.List[0].Type):
				wanted = append(wanted, "."+f.Name.Name+"(")
			}
		}
	}
	for _, want := range wanted {
		if !strings.Contains(examples.String(), want) {
			t.Errorf("no example has %q", want)
		}
	}
}
