package notebook

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// alias is a folder of this machine and what an output says in its place.
type alias struct {
	folder *regexp.Regexp
	name   string
}

// aliases make outputs the same on every machine. Inner folders come first.
type aliases []alias

func newAliases(notebookDir, kernelDir string) aliases {
	home, _ := os.UserHomeDir() // without a home there is none to hide
	var list aliases
	add := func(folder, name string) {
		if filepath.IsAbs(folder) && filepath.Dir(folder) != folder {
			whole := `(^|[^\w./-])` + regexp.QuoteMeta(folder) + `($|[^\w.-])`
			list = append(list, alias{regexp.MustCompile(whole), "${1}" + name + "${2}"})
		}
	}
	add(kernelDir, "$$TMPDIR")
	add(notebookDir, ".")
	for up, folder := "..", filepath.Dir(notebookDir); filepath.Dir(folder) != folder; up, folder = up+"/..", filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			add(folder, up)
			break
		}
	}
	add(home, "~")
	return list
}

func (list aliases) rewrite(text string) string {
	for _, a := range list {
		text = a.folder.ReplaceAllString(text, a.name)
	}
	return text
}

// hide rewrites every text in the cell's outputs.
func (list aliases) hide(cell *Cell) {
	for i := range cell.Outputs {
		output := &cell.Outputs[i]
		output.Text = Text(list.rewrite(string(output.Text)))
		if output.ErrorValue != nil {
			*output.ErrorValue = list.rewrite(*output.ErrorValue)
		}
		for line, text := range output.Traceback {
			output.Traceback[line] = list.rewrite(text)
		}
		for kind, data := range output.Data {
			if text, ok := data.(string); ok && strings.HasPrefix(kind, "text/") {
				output.Data[kind] = Text(list.rewrite(text))
			}
		}
	}
}
