package lab

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/qrlab/qrlab/internal/snapshot"
)

// Keep calls compute once in the kernel's life, and from then on gives a copy of
// what it returned:
//
//	var records = lab.Keep("sizes", func() []sweep.Record { return must(sweep.Run(ctx, cases, config)) })
//
// It computes again under another name, or after an edit to the code that leads
// to the call: its declaration or cell up to there, and every declaration which
// that mentions. Calls in a loop need different names. Outside a kernel, Keep
// always computes.
//
// A value that cannot leave its process, such as a buffer, a plan or a function,
// ends the cell with the reason.
func Keep[T any](name string, compute func() T) T {
	kernelFolder := os.Getenv("GONB_TMP_DIR")
	if kernelFolder == "" {
		return compute()
	}
	_, file, line, _ := runtime.Caller(1)
	code := Must(codeBehind(file, line))
	path := filepath.Join(kernelFolder, fmt.Sprintf("kept-%x", sha256.Sum256(fmt.Appendf(nil, "%q%q", name, code))))

	var value T
	err := snapshot.Load(path, &value)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, snapshot.ErrLayout) {
		value = compute()
		err = snapshot.Save(path, &value)
	}
	if err != nil {
		Check(fmt.Errorf("%q cannot be kept: %w", name, err))
	}
	return value
}

// codeBehind gives the source on which the call at a line can depend.
func codeBehind(path string, line int) ([]string, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var code []string
	mentioned := map[string]bool{}
	add := func(node ast.Node, end token.Pos) {
		code = append(code, string(source[files.Position(node.Pos()).Offset:files.Position(end).Offset]))
		for inner := range ast.Preorder(node) {
			if name, is := inner.(*ast.Ident); is && name.Pos() < end {
				mentioned[name.Name] = true
			}
		}
	}

	var others []declaration
	for _, d := range declarations(file) {
		if files.Position(d.Pos()).Line > line || files.Position(d.End()).Line < line {
			others = append(others, d)
			continue
		}
		end := d.Pos()
		for inner := range ast.Preorder(d.Node) {
			if call, is := inner.(*ast.CallExpr); is && files.Position(call.Lparen).Line == line {
				end = max(end, call.End())
			}
		}
		add(d.Node, end)
	}
	for {
		at := slices.IndexFunc(others, func(d declaration) bool {
			return slices.ContainsFunc(d.names, func(name *ast.Ident) bool { return mentioned[name.Name] })
		})
		if at < 0 {
			slices.Sort(code)
			return code, nil
		}
		add(others[at].Node, others[at].End())
		others = slices.Delete(others, at, at+1)
	}
}

// declaration is a top-level function, variable or type, or a group of constants.
type declaration struct {
	ast.Node
	names []*ast.Ident
}

func declarations(file *ast.File) (all []declaration) {
	for _, d := range file.Decls {
		if function, is := d.(*ast.FuncDecl); is {
			all = append(all, declaration{function, []*ast.Ident{function.Name}})
			continue
		}
		group := d.(*ast.GenDecl)
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				all = append(all, declaration{spec, []*ast.Ident{spec.Name}})
			case *ast.ValueSpec:
				if group.Tok == token.CONST { // its value can depend on its place in the group
					all = append(all, declaration{group, spec.Names})
				} else {
					all = append(all, declaration{spec, spec.Names})
				}
			}
		}
	}
	return all
}
