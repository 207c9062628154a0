package prompt

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

const mainPackage = "main"

// draft is an entry as a program that neither prints, loads nor saves, with its types.
type draft struct {
	parsed
	main   *ast.FuncDecl
	info   types.Info
	unused []token.Pos // where variables are declared and not used
}

// check makes an entry's draft, from the memory that already has its declarations.
// The error is the first that the compiler would give, unused things aside.
func check(e entry, m *memory, p *packages) (*draft, error) {
	source := compose(e, m, p)
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	d := &draft{parsed: parsed{source, file}, main: file.Decls[len(file.Decls)-1].(*ast.FuncDecl), info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Scopes: map[ast.Node]*types.Scope{},
	}}
	var faults []types.Error
	config := types.Config{Importer: p, Error: func(err error) {
		var fault types.Error
		errors.As(err, &fault)
		switch {
		case strings.Contains(fault.Msg, "declared and not used") && !strings.HasPrefix(fault.Msg, "label"):
			d.unused = append(d.unused, fault.Pos)
		case strings.Contains(fault.Msg, " imported ") && strings.HasSuffix(fault.Msg, "not used"):
		case strings.HasSuffix(fault.Msg, "is not used") && d.startsStatement(fault.Pos):
		default:
			faults = append(faults, fault)
		}
	}}
	_, _ = config.Check(mainPackage, files, []*ast.File{file}, &d.info) // config.Error has heard it
	if len(faults) == 0 {
		return d, nil
	}
	message, _, _ := strings.Cut(faults[0].Msg, "\n")
	if name, is := strings.CutPrefix(message, "undefined: "); is && m.lost[name] != "" {
		return nil, fmt.Errorf("%s did not last: %s", name, m.lost[name])
	}
	if _, wanted, is := strings.Cut(faults[0].Msg, "\n\twant "); is {
		message += "; it wants " + wanted
	}
	// An entry of one line is in sight. Any other place is shown.
	line := strings.TrimSpace(strings.Split(source, "\n")[files.Position(faults[0].Pos).Line-1])
	if !slices.Equal(e.statements, []string{line}) && !strings.HasPrefix(line, "import ") {
		message += "\n    " + line
	}
	return nil, errors.New(message)
}

// startsStatement reports whether one of the entry's own statements is at a position.
func (d *draft) startsStatement(position token.Pos) bool {
	return slices.ContainsFunc(d.main.Body.List, func(s ast.Stmt) bool {
		expression, is := s.(*ast.ExprStmt)
		return is && (expression.Pos() == position || ast.Unparen(expression.X).Pos() == position)
	})
}

// compose writes the entry's statements as main, below what they mention and what
// that mentions in turn. An old declaration that has stopped compiling, or a heavy
// package, is then in the way of no entry but one that uses it.
func compose(e entry, m *memory, p *packages) string {
	var imports, declarations []string
	seen, written := map[string]bool{}, map[*declaration]bool{}
	var include func(name string, selects bool)
	includeAll := func(source string) {
		for _, mention := range mentions(source) {
			include(mention.name, mention.selects)
		}
	}
	include = func(name string, selects bool) {
		d, v := m.declarations[name], m.variables[name]
		importPath := m.imports[name]
		if !m.knows(name) && selects {
			importPath = p.byName[name]
		}
		if seen[name] || written[d] || d == nil && v == nil && importPath == "" {
			return
		}
		seen[name] = true
		switch {
		case d != nil:
			written[d] = true
			declarations = append(declarations, d.source)
			includeAll(d.source)
			for _, other := range slices.Sorted(maps.Keys(m.declarations)) {
				if m.declarations[other].receiver == name {
					include(other, false)
				}
			}
		case v != nil:
			declarations = append(declarations, fmt.Sprintf("var %s %s", name, v.goType))
			includeAll(v.goType)
			for _, member := range v.group.members {
				if m.isCurrent(member) {
					include(member.name, false)
				}
				includeAll(member.goType)
			}
		default:
			imports = append(imports, fmt.Sprintf("import %s %q", strings.Fields(name)[0], importPath))
		}
	}

	for name := range m.imports {
		if strings.HasPrefix(name, "_ ") {
			include(name, false)
		}
	}
	for _, d := range e.declarations {
		for _, name := range d.names {
			include(name, false)
		}
	}
	statements := strings.Join(e.statements, "\n")
	includeAll(statements)
	include(p.alias(runtimePackage), true)
	return fmt.Sprintf("package main\n%s\n%s\nfunc main() {\n%s\n}\n", strings.Join(imports, "\n"), strings.Join(declarations, "\n"), statements)
}

// mention is a name in a text that does not follow a dot.
type mention struct {
	name    string
	selects bool // a dot follows it, so it may be a package
}

func mentions(source string) (all []mention) {
	var previous token.Token
	scan(source, func(_ int, kind token.Token, literal string) {
		switch {
		case kind == token.IDENT && previous == token.PERIOD:
			kind = token.ILLEGAL // a field is no mention, and neither is what it selects
		case kind == token.IDENT:
			all = append(all, mention{name: literal})
		case kind == token.PERIOD && previous == token.IDENT:
			all[len(all)-1].selects = true
		}
		previous = kind
	})
	return all
}
