package prompt

import (
	"context"
	"errors"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"

	"github.com/qrlab/qrlab/internal/notebook"
)

// runtimePackage is what an entry's program calls to print, load and save.
const runtimePackage = notebook.ModulePath + "/notebooks/lab/entry"

// ownPackages are those of qrlab that need no import.
var ownPackages = []string{
	"notebooks/lab", "plots", "qrlib", "qrlib/experimental", "qrlib/matgen", "qrlib/matio", "qrlib/precision",
	"qrlib/qrgonum", "qrlib/qrmlx", "qrlib/sweep", "qrlib/verify",
}

// packages finds packages by their names, and reads their types.
type packages struct {
	types.Importer
	module      string
	environment []string
	// byName has the paths that need no import, and those of the aliases.
	byName map[string]string
}

func newPackages(ctx context.Context, module string, environment []string) (*packages, error) {
	p := &packages{module: module, environment: environment, byName: map[string]string{}}
	standard, err := p.goCommand(ctx, "list", "-find", "std")
	if err != nil {
		return nil, err
	}
	for importPath := range strings.FieldsSeq(standard) {
		name := path.Base(importPath)
		if other := p.byName[name]; !isInternal(importPath) && (other == "" || len(importPath) < len(other)) {
			p.byName[name] = importPath
		}
	}
	delete(p.byName, "v2")
	p.byName["rand"], p.byName["mat"] = "math/rand/v2", "gonum.org/v1/gonum/mat"
	for _, folder := range ownPackages {
		p.byName[path.Base(folder)] = notebook.ModulePath + "/" + folder
	}
	p.Importer = importer.ForCompiler(token.NewFileSet(), "gc", func(importPath string) (io.ReadCloser, error) {
		compiled, err := p.goCommand(context.WithoutCancel(ctx), "list", "-export", "-f", "{{.Export}}", "--", importPath)
		if err != nil {
			return nil, err
		}
		return os.Open(compiled)
	})
	return p, nil
}

// goCommand runs go in qrlab's module. Its error is the first thing that go said.
func (p *packages) goCommand(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Env = p.module, p.environment
	out, err := command.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		for line := range strings.Lines(string(exit.Stderr)) {
			if !strings.HasPrefix(line, "go: downloading") && !strings.HasPrefix(line, "#") {
				reason, _, _ := strings.Cut(strings.TrimSpace(line), "; to add it")
				return "", errors.New(reason)
			}
		}
	}
	return strings.TrimSpace(string(out)), err
}

var notInName = regexp.MustCompile(`\W`)

// alias is a name for a package that no variable will hide.
func (p *packages) alias(importPath string) string {
	name := aliasPrefix + notInName.ReplaceAllString(importPath, "_")
	p.byName[name] = importPath
	return name
}

const aliasPrefix = "pkg_"

var hiddenType = regexp.MustCompile(`\b` + aliasPrefix + `\w+\.[a-z_]`)

// spell writes a type as a later program can declare it. It fails for one that
// only its own package can name.
func (p *packages) spell(t types.Type) (text string, ok bool) {
	ok = true
	text = types.TypeString(t, func(from *types.Package) string {
		if from.Path() == mainPackage {
			return ""
		}
		ok = ok && !isInternal(from.Path())
		return p.alias(from.Path())
	})
	return text, ok && !hiddenType.MatchString(text)
}

func isInternal(importPath string) bool {
	return strings.Contains("/"+importPath+"/", "/internal/") || strings.HasPrefix(importPath, "vendor/")
}

// shortName writes a type for a person.
func shortName(t types.Type) string {
	return types.TypeString(t, func(from *types.Package) string {
		if from.Path() == mainPackage {
			return ""
		}
		return from.Name()
	})
}
