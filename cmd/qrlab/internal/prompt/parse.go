package prompt

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// entry is what was typed, sorted by what becomes of each part.
type entry struct {
	imports      []*ast.ImportSpec
	declarations []declaration // kept as source
	statements   []string      // run once
}

// declaration is a function, a method, a type, a group of constants, or a
// variable that is kept as source.
type declaration struct {
	names    []string // a method's is TYPE.NAME
	receiver string   // a method's type
	source   string
}

// unfinished is a syntax error that more lines could mend.
type unfinished struct{ error }

// parseEntry takes the text for declarations if it reads as such, and otherwise
// for statements.
func parseEntry(text string) (entry, error) {
	text = oneLineStrings(text)
	first := firstToken(text)
	if first != token.IMPORT && first != token.FUNC {
		return parseStatements(text)
	}
	e, err := parseDeclarations(text)
	if err != nil && first == token.FUNC && !errors.As(err, new(unfinished)) {
		// It may call a function literal.
		if e, other := parseStatements(text); other == nil || errors.As(other, new(unfinished)) {
			return e, other
		}
	}
	return e, err
}

// parsed is a text's syntax tree, from which its parts can be cut.
type parsed struct {
	source string
	file   *ast.File
}

func (p parsed) cut(from, to token.Pos) string {
	return p.source[from-p.file.FileStart : to-p.file.FileStart]
}

func (p parsed) text(node ast.Node) string { return p.cut(node.Pos(), node.End()) }

// parseBetween parses the text with Go before and after it.
func parseBetween(before, text, after string) (parsed, error) {
	source := before + text + "\n" + after
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	var list scanner.ErrorList
	if !errors.As(err, &list) {
		return parsed{source, file}, err
	}
	first := list[0]
	if first.Pos.Offset > len(before)+len(text) || first.Msg == "raw string literal not terminated" || first.Msg == "comment not terminated" {
		return parsed{}, unfinished{errors.New("the entry is unfinished")}
	}
	return parsed{}, errors.New("syntax error: " + first.Msg)
}

func parseDeclarations(text string) (e entry, err error) {
	p, err := parseBetween("package p; ", text, "")
	if err != nil {
		return e, err
	}
	e.imports = p.file.Imports
	for _, d := range p.file.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			e.declarations = append(e.declarations, p.function(d))
		case *ast.GenDecl:
			e.addGeneral(p, d)
		}
	}
	return e, nil
}

func parseStatements(text string) (e entry, err error) {
	if closesTooMuch(text) {
		return e, errors.New("syntax error: unexpected }")
	}
	p, err := parseBetween("package p; func _() { ", text, "}")
	if err != nil {
		return e, err
	}
	function := p.file.Decls[0].(*ast.FuncDecl)
	for _, statement := range function.Body.List {
		if d, is := statement.(*ast.DeclStmt); is {
			e.addGeneral(p, d.Decl.(*ast.GenDecl))
		} else if d, is := p.asSource(statement); is && len(function.Body.List) == 1 {
			e.declarations = append(e.declarations, d)
		} else {
			e.statements = append(e.statements, p.text(statement))
		}
	}
	return e, nil
}

func (e *entry) addGeneral(p parsed, d *ast.GenDecl) {
	switch d.Tok {
	case token.VAR:
		e.statements = append(e.statements, p.text(d))
	case token.TYPE:
		for _, spec := range d.Specs {
			e.declarations = append(e.declarations, declaration{names: []string{spec.(*ast.TypeSpec).Name.Name}, source: "type " + p.text(spec)})
		}
	case token.CONST:
		constants := declaration{source: p.text(d)}
		for _, spec := range d.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				if name.Name != "_" {
					constants.names = append(constants.names, name.Name)
				}
			}
		}
		e.declarations = append(e.declarations, constants)
	}
}

func (p parsed) function(f *ast.FuncDecl) declaration {
	d := declaration{names: []string{f.Name.Name}, source: p.text(f)}
	if f.Recv.NumFields() > 0 {
		d.receiver = rootName(f.Recv.List[0].Type).String()
		d.names[0] = d.receiver + "." + f.Name.Name
	}
	return d
}

var constantOption = regexp.MustCompile(`^(qrlib|matio)\.With\w+\((|qrlib\.\w+|qrlib\.CPU\(\)|[-+*/<e\d. ]+|'[^']+'|"[^"]*")\)$`)

// asSource turns "name := value" into a declaration, if the value is a function
// literal or options made of constants. No function can be copied to another
// process, but these cost nothing to make again.
func (p parsed) asSource(statement ast.Stmt) (declaration, bool) {
	assignment, is := statement.(*ast.AssignStmt)
	if !is || len(assignment.Lhs) != 1 || len(assignment.Rhs) != 1 {
		return declaration{}, false
	}
	name, is := assignment.Lhs[0].(*ast.Ident)
	if !is || name.Name == "_" {
		return declaration{}, false
	}
	d, value := declaration{names: []string{name.Name}}, assignment.Rhs[0]
	if function, is := value.(*ast.FuncLit); is {
		d.source = "func " + name.Name + p.cut(function.Type.Params.Pos(), function.End())
		return d, true
	}
	options := []ast.Expr{value}
	if list, is := value.(*ast.CompositeLit); is && strings.HasPrefix(p.text(list), "[]") && len(list.Elts) > 0 {
		options = list.Elts
	}
	d.source = fmt.Sprintf("var %s = %s", name, p.text(value))
	return d, !slices.ContainsFunc(options, func(option ast.Expr) bool { return !constantOption.MatchString(p.text(option)) })
}

// rootName is the name at the root of x.field[i], *x and the like, or nil.
func rootName(e ast.Expr) *ast.Ident {
	for node := range ast.Preorder(e) {
		if name, is := node.(*ast.Ident); is {
			return name
		}
	}
	return nil
}

// scan calls visit for each token of the text, with its offset.
func scan(text string, visit func(offset int, kind token.Token, literal string)) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, []byte(text), nil, 0)
	for position, kind, literal := s.Scan(); kind != token.EOF; position, kind, literal = s.Scan() {
		visit(file.Offset(position), kind, literal)
	}
}

// closesTooMuch reports whether a brace closes what the text did not open.
func closesTooMuch(text string) bool {
	depth, least := 0, 0
	scan(text, func(_ int, kind token.Token, _ string) {
		switch kind {
		case token.LBRACE:
			depth++
		case token.RBRACE:
			depth--
		}
		least = min(least, depth)
	})
	return least < 0
}

func firstToken(text string) token.Token {
	first := token.EOF
	scan(text, func(_ int, kind token.Token, _ string) {
		if first == token.EOF {
			first = kind
		}
	})
	return first
}

// oneLineStrings quotes each raw string of several lines, for the kernel would
// take a line of it that begins with ! or % for a command.
func oneLineStrings(text string) string {
	var edits []edit
	scan(text, func(offset int, kind token.Token, literal string) {
		if value, err := strconv.Unquote(literal); kind == token.STRING && err == nil && strings.Contains(literal, "\n") {
			edits = append(edits, edit{offset, offset + len(literal), strconv.Quote(value)})
		}
	})
	return applyEdits(text, edits)
}

// edit replaces the bytes from one offset up to another.
type edit struct {
	from, to int
	text     string
}

// applyEdits makes edits that do not overlap. Those at one offset keep their order.
func applyEdits(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.from - b.from })
	for _, e := range slices.Backward(edits) {
		text = text[:e.from] + e.text + text[e.to:]
	}
	return text
}
