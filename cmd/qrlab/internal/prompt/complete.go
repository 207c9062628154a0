package prompt

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// complete gives the words that can stand in place of the one which ends the text,
// and the text before that word.
func (s *session) complete(text string) (head string, words []string) {
	head = strings.TrimRightFunc(text, isInName)
	if head == ":" {
		head, words = "", slices.Clone(commandNames)
	} else if before, is := strings.CutSuffix(head, "."); is {
		words = s.members(lastOperand(before))
	} else {
		m := s.memory
		for _, names := range [][]string{
			slices.Collect(maps.Keys(m.variables)), slices.Collect(maps.Keys(m.declarations)), slices.Collect(maps.Keys(m.imports)),
			slices.Collect(maps.Keys(s.packages.byName)), types.Universe.Names(),
		} {
			words = append(words, slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) || strings.HasPrefix(name, aliasPrefix) })...)
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, text[len(head):]) })
	slices.Sort(words)
	return head, slices.Compact(words)
}

func isInName(letter rune) bool {
	return letter == '_' || unicode.IsLetter(letter) || unicode.IsDigit(letter)
}

// lastOperand is the chain of names, calls and indices that ends the text.
func lastOperand(text string) string {
	letters, depth := []rune(text), 0
	for i, letter := range slices.Backward(letters) {
		switch {
		case letter == ')' || letter == ']':
			depth++
		case depth > 0 && (letter == '(' || letter == '['):
			depth--
		case depth == 0 && letter != '.' && !isInName(letter):
			return string(letters[i+1:])
		}
	}
	return text
}

// members lists what can follow an operand and a dot. Nothing is run to find out.
func (s *session) members(operand string) []string {
	if importPath := s.packagePath(operand); importPath != "" {
		imported, err := s.packages.Import(importPath)
		if err != nil {
			return nil
		}
		return slices.DeleteFunc(imported.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
	}
	d, err := check(entry{statements: []string{operand}}, s.memory, s.packages)
	if err != nil || len(d.main.Body.List) != 1 {
		return nil
	}
	expression, is := d.main.Body.List[0].(*ast.ExprStmt)
	if !is {
		return nil
	}
	return selectors(d.info.TypeOf(expression.X), map[types.Type]bool{})
}

// packagePath is that of the package which a name stands for, if it stands for one.
func (s *session) packagePath(name string) string {
	if s.memory.knows(name) {
		return s.memory.imports[name]
	}
	return s.packages.byName[name]
}

// selectors lists a type's methods and fields, with those that it embeds.
func selectors(t types.Type, seen map[types.Type]bool) (names []string) {
	if pointer, is := t.(*types.Pointer); is {
		t = pointer.Elem()
	}
	if seen[t] {
		return nil
	}
	seen[t] = true
	add := func(object types.Object) {
		if object.Exported() || object.Pkg().Path() == mainPackage {
			names = append(names, object.Name())
		}
	}
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			add(method.Obj())
		}
	}
	if structure, is := t.Underlying().(*types.Struct); is {
		for field := range structure.Fields() {
			add(field)
			if field.Embedded() {
				names = append(names, selectors(field.Type(), seen)...)
			}
		}
	}
	return names
}
