package prompt

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// program is an entry as the kernel runs it. It loads the variables that the entry
// uses, runs its statements, prints its expressions, and saves.
type program struct {
	cell    string
	saved   []variable        // in the order of the call to Save
	unsaved map[string]string // new variables that no later program could declare, and why
}

// builder finishes a draft by editing its source.
type builder struct {
	*draft
	memory   *memory
	packages *packages
	runtime  string // the name of the package entry
	edits    []edit
}

func (d *draft) finish(m *memory, p *packages, outcomePath string) program {
	b := &builder{draft: d, memory: m, packages: p, runtime: p.alias(runtimePackage)}
	loaded := b.load()
	for _, statement := range d.main.Body.List {
		b.print(statement)
	}
	b.tabulateRecords()
	for _, position := range d.unused {
		b.use(position)
	}
	result := b.save(loaded, outcomePath)

	// The kernel writes the package clause. It takes a line that begins with ! or %
	// for a command, and drops one that begins with "package", unless it is indented.
	_, source, _ := strings.Cut(applyEdits(d.source, b.edits), "\n")
	result.cell = strings.ReplaceAll(source, "\n", "\n ")
	return result
}

func (b *builder) insert(position token.Pos, format string, args ...any) {
	offset := int(position - b.file.FileStart)
	b.edits = append(b.edits, edit{offset, offset, fmt.Sprintf(format, args...)})
}

// isGlobal reports whether an object is a variable that an earlier entry made.
func isGlobal(object types.Object) bool {
	v, is := object.(*types.Var)
	return is && v.Kind() == types.PackageVar && v.Pkg().Path() == mainPackage
}

// load brings back the groups of the variables in use, and returns their members.
func (b *builder) load() (loaded []variable) {
	groups := map[string]*group{}
	for _, object := range b.info.Uses {
		if v := b.memory.variables[object.Name()]; v != nil && isGlobal(object) {
			groups[v.group.path] = v.group
		}
	}
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		var names, pointers []string
		for _, member := range groups[path].members {
			if !b.memory.isCurrent(member) {
				pointers = append(pointers, fmt.Sprintf("&(&struct{ old %s }{}).old", member.goType))
				continue
			}
			names, pointers, loaded = append(names, member.name), append(pointers, "&"+member.name), append(loaded, *member)
		}
		b.insert(b.main.Body.Lbrace+1, "\n%s.Load(%q, %q, %s)", b.runtime, path, strings.Join(names, " and "), strings.Join(pointers, ", "))
	}
	return loaded
}

var errorType = types.Universe.Lookup("error").Type()

// print makes a statement that is an expression print its value.
func (b *builder) print(statement ast.Stmt) {
	expression, is := statement.(*ast.ExprStmt)
	if !is || b.info.Types[expression.X].IsVoid() {
		return
	}
	function := "Print"
	if call, is := ast.Unparen(expression.X).(*ast.CallExpr); is {
		name := b.text(call.Fun)
		if strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "fmt.Fprint") || name == "copy" {
			return // nobody wants the count
		}
		last := b.info.TypeOf(call)
		if results, is := last.(*types.Tuple); is {
			last = results.At(results.Len() - 1).Type()
		}
		if last == errorType {
			function = "PrintResults"
		}
	}
	b.insert(expression.Pos(), "%s.%s(", b.runtime, function)
	b.insert(expression.End(), ")")
}

// tabulateRecords has a sweep's records printed as their table. Only an entry that
// prints some pays for linking the package plots.
func (b *builder) tabulateRecords() {
	printsRecords := slices.ContainsFunc(b.main.Body.List, func(statement ast.Stmt) bool {
		expression, is := statement.(*ast.ExprStmt)
		return is && strings.Contains(shortName(b.info.TypeOf(expression.X)), "[]sweep.Record")
	})
	if printsRecords {
		const name = aliasPrefix + "tables"
		b.insert(b.file.Name.End(), "\nimport %s %q", name, b.packages.byName["plots"])
		b.insert(b.main.Body.Lbrace+1, "\n%s.PrintAs(%s.Results)", b.runtime, name)
	}
}

// use adds "_ = name" for the variable declared at a position, as early as its
// scope allows.
func (b *builder) use(position token.Pos) {
	var name string
	var place token.Pos
	for node := range ast.Preorder(b.file) { // the innermost statement has the last word
		if position < node.Pos() || position >= node.End() {
			continue
		}
		switch node := node.(type) {
		case *ast.Ident:
			name = node.Name
		case *ast.BlockStmt:
			place = placeAmong(node.List, position)
		case *ast.CaseClause:
			place = placeAmong(node.Body, position)
		case *ast.CommClause:
			place = max(node.Colon+1, placeAmong(node.Body, position))
		}
	}
	if place.IsValid() {
		b.insert(place, ";_ = %s;", name)
	}
}

// placeAmong finds the statement at a position, and gives the first place for
// another one in the scope of what it declares.
func placeAmong(statements []ast.Stmt, position token.Pos) token.Pos {
	at := slices.IndexFunc(statements, func(s ast.Stmt) bool { return s.Pos() <= position && position < s.End() })
	if at < 0 {
		return token.NoPos
	}
	switch statement := statements[at].(type) {
	case *ast.AssignStmt, *ast.DeclStmt:
		return statement.End()
	default: // it is declared in the header of an if, for or switch
		var body token.Pos
		ast.Inspect(statement, func(node ast.Node) bool {
			block, isBlock := node.(*ast.BlockStmt)
			if isBlock && block.Pos() > position && !body.IsValid() {
				body = firstPlace(block)
			}
			_, isFunction := node.(*ast.FuncLit)
			return !isFunction
		})
		return body
	}
}

func firstPlace(block *ast.BlockStmt) token.Pos {
	if len(block.List) > 0 {
		if clause, is := block.List[0].(*ast.CaseClause); is {
			return clause.Colon + 1
		}
	}
	return block.Lbrace + 1
}

// save ends main by saving what was loaded and what the entry declared.
func (b *builder) save(loaded []variable, outcomePath string) program {
	result := program{unsaved: map[string]string{}}
	scope := b.info.Scopes[b.main.Type]
	result.saved = slices.DeleteFunc(loaded, func(v variable) bool { return scope.Lookup(v.name) != nil })

	fresh := map[string]types.Type{}
	for _, object := range b.assigned() {
		if object.Type() == errorType {
			b.insert(b.main.Body.Rbrace, "%s.Mention(%q, %[2]s)\n", b.runtime, object.Name())
		}
		if b.memory.variables[object.Name()] == nil || !isGlobal(object) {
			fresh[object.Name()] = object.Type()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fresh)) {
		goType, ok := b.packages.spell(fresh[name])
		switch {
		case !ok:
			result.unsaved[name] = fmt.Sprintf("its type, %s, is private to its package", shortName(fresh[name]))
		case name == "main" || name == "init":
			result.unsaved[name] = "Go reserves that name"
		default:
			result.saved = append(result.saved, variable{name: name, goType: goType, shortType: shortName(fresh[name])})
		}
	}
	var pointers string
	for _, v := range result.saved {
		pointers += ", &" + v.name
	}
	b.insert(b.main.Body.Rbrace, "%s.Save(%q%s)\n", b.runtime, outcomePath, pointers)
	return result
}

// assigned lists the variables that the entry declares, and the earlier ones to
// which it assigns. One that was kept as source must then be kept by value.
func (b *builder) assigned() (objects []types.Object) {
	scope := b.info.Scopes[b.main.Type]
	for _, name := range scope.Names() {
		objects = append(objects, scope.Lookup(name))
	}
	for node := range ast.Preorder(b.main) {
		if assignment, is := node.(*ast.AssignStmt); is {
			for _, target := range assignment.Lhs {
				object := b.info.Uses[rootName(target)]
				if isGlobal(object) && scope.Lookup(object.Name()) == nil && !slices.Contains(objects, object) {
					objects = append(objects, object)
				}
			}
		}
	}
	return objects
}
