package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// promised are the packages under the promise, but for those with a path
// element in notPromised.
var (
	promised    = []string{"./qrlib/...", "./plots/..."}
	notPromised = []string{"internal", "experimental"}
)

// exportedNames describes the public packages from the compiler's export data.
func exportedNames() ([]string, error) {
	const fields = "{{.ImportPath}}\t{{.Export}}\t{{.DepOnly}}\t{{.Name}}"
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", fields}, promised...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	exports := map[string]string{}
	var public []string
	for line := range strings.SplitSeq(strings.TrimSpace(string(out)), "\n") {
		field := strings.Split(line, "\t")
		exports[field[0]] = field[1]
		hidden := slices.ContainsFunc(strings.Split(field[0], "/"), func(e string) bool { return slices.Contains(notPromised, e) })
		if field[2] == "false" && field[3] != "main" && !hidden {
			public = append(public, field[0])
		}
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var lines []string
	for _, path := range public {
		pkg, err := loader.Import(path)
		if err != nil {
			return nil, err
		}
		lines = append(lines, describe(pkg)...)
	}
	return lines, nil
}

// describe gives one line for each thing that a user of the package can rely on,
// so that an addition changes no line.
func describe(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.typeText(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.typeText(object.Type()))
		case *types.Func:
			d.add("func %s%s", name, d.signature(object.Signature()))
		case *types.TypeName:
			d.addType(object)
		}
	}
	return d.lines
}

type description struct {
	pkg   *types.Package
	lines []string
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, d.pkg.Name()+": "+fmt.Sprintf(format, args...))
}

func (d *description) addType(object *types.TypeName) {
	named, ok := object.Type().(*types.Named)
	if !ok {
		d.add("type %s = %s", object.Name(), d.typeText(types.Unalias(object.Type())))
		return
	}
	name := object.Name() + d.typeParameters(named.TypeParams())
	if structure, ok := named.Underlying().(*types.Struct); ok {
		d.add("type %s struct", name)
		d.addFields(object.Name(), structure)
	} else {
		d.add("type %s %s", name, d.typeText(named.Underlying()))
	}
	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			receiver := object.Name()
			if ofValue.Lookup(nil, method.Name()) == nil {
				receiver = "*" + receiver
			}
			d.add("method (%s) %s%s", receiver, method.Name(), d.signature(method.Signature()))
		}
	}
}

func (d *description) addFields(owner string, structure *types.Struct) {
	for field := range structure.Fields() {
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Exported() && field.Embedded():
			d.add("field %s embeds %s", owner, d.typeText(field.Type()))
		case field.Exported():
			d.add("field %s.%s %s", owner, field.Name(), d.typeText(field.Type()))
		case field.Embedded() && isStruct: // its exported fields show through
			d.addFields(owner, inner)
		}
	}
}

// signature leaves out the names of parameters, which may change.
func (d *description) signature(s *types.Signature) string {
	list := func(tuple *types.Tuple, variadic bool) string {
		var words []string
		for v := range tuple.Variables() {
			words = append(words, d.typeText(v.Type()))
		}
		if last := len(words) - 1; variadic {
			words[last] = "..." + strings.TrimPrefix(words[last], "[]")
		}
		return strings.Join(words, ", ")
	}
	text := d.typeParameters(s.TypeParams()) + "(" + list(s.Params(), s.Variadic()) + ")"
	if s.Results().Len() > 1 {
		return text + " (" + list(s.Results(), false) + ")"
	}
	return strings.TrimSpace(text + " " + list(s.Results(), false))
}

func (d *description) typeParameters(parameters *types.TypeParamList) string {
	if parameters.Len() == 0 {
		return ""
	}
	var words []string
	for p := range parameters.TypeParams() {
		words = append(words, p.Obj().Name()+" "+d.typeText(p.Constraint()))
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func (d *description) typeText(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + d.signature(s)
	}
	return types.TypeString(t, func(other *types.Package) string {
		if other == d.pkg {
			return ""
		}
		return other.Name()
	})
}
