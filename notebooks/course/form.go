package course

import (
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/qrlab/qrlab/notebooks/lab"
)

var (
	//go:embed form.html
	formPage string
	//go:embed form.js
	formScript string
)

// Control is a part of a form, which supplies arguments to the form's function.
type Control struct {
	Kind, Name string
	Number     int
	Choices    []choice
}

type choice struct {
	Text   string
	Chosen bool
}

// Number supplies a positive int.
func Number(name string, first int) Control {
	return Control{Kind: "number", Name: name, Number: first}
}

// Menu supplies one of the items.
func Menu[T ~string](name string, items []T, first T) Control {
	return Control{Kind: "menu", Name: name, Choices: choices(items, first)}
}

// Boxes supplies each item that is ticked, so it goes with a variadic parameter.
func Boxes[T ~string](name string, items []T, first ...T) Control {
	return Control{Kind: "boxes", Name: name, Choices: choices(items, first...)}
}

func choices[T ~string](items []T, chosen ...T) (all []choice) {
	for _, item := range items {
		all = append(all, choice{string(item), slices.Contains(chosen, item)})
	}
	return all
}

// ShowForm displays controls, and returns at once. After each change the page
// itself asks the kernel to call the function of this name, and shows its output in
// place of the rest of this cell's. No cell is left waiting, so the form outlives
// a reload of the page. It is greyed out wherever its kernel is not running.
func ShowForm(function string, controls ...Control) {
	data := struct {
		Function, Kernel, Life string
		Controls               []Control
		Script                 template.JS
	}{Function: function, Controls: controls}
	if os.Getenv("QRLAB_HEADLESS") == "" {
		// A restarted kernel keeps its identifier, but has a new folder.
		data.Kernel, data.Life = os.Getenv(protocol.GONB_JUPYTER_KERNEL_ID_ENV), filepath.Base(os.Getenv(protocol.GONB_TMP_DIR_ENV))
		data.Script = template.JS(formScript)
	}
	var page strings.Builder
	lab.Check(template.Must(template.New("form").Parse(formPage)).Execute(&page, data))
	gonbui.SendData(&protocol.DisplayData{Data: map[protocol.MIMEType]any{
		protocol.MIMETextHTML: page.String(), protocol.MIMETextPlain: fmt.Sprintf("The menus of %s, which need JupyterLab", function),
	}})
	gonbui.Sync()
}
