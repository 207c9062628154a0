package plots

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// GoNB sends a display's metadata as a gob.
func init() { gob.Register(map[string]any{}) }

// Show displays the figure under the cell of a GoNB notebook, as wide as its page.
// Anywhere else it says on standard error that it cannot.
func (f *Figure) Show() { f.ShowAs("") }

// ShowAs is Show into a display with a name. A later figure shown under that
// name takes this one's place.
func (f *Figure) ShowAs(name string) {
	if !gonbui.IsNotebook {
		fmt.Fprintf(os.Stderr, "plots: %q can be shown only in a GoNB notebook; use Save\n", f.title)
		return
	}
	var picture bytes.Buffer
	if err := f.writePNG(&picture); err != nil {
		fmt.Fprintf(os.Stderr, "plots: %q: %v\n", f.title, err)
		return
	}
	display(&protocol.DisplayData{
		Data:      map[protocol.MIMEType]any{protocol.MIMEImagePNG: picture.Bytes(), protocol.MIMETextPlain: "Chart: " + f.String()},
		Metadata:  map[string]any{string(protocol.MIMEImagePNG): map[string]any{"width": f.page.screenWidth()}},
		DisplayID: name,
	})
}

// Show displays the table under the cell of a GoNB notebook. Anywhere else it
// prints it.
func (t *Table) Show() {
	if !gonbui.IsNotebook {
		fmt.Print(t)
		return
	}
	display(&protocol.DisplayData{Data: map[protocol.MIMEType]any{protocol.MIMETextHTML: t.HTML(), protocol.MIMETextPlain: t.String()}})
}

// Show displays each value under the cell of a GoNB notebook: a batch, a
// factorization, a solution or a sweep's records as tables, and a schedule as its
// picture and its steps. Any other value is printed, as are these anywhere else.
func Show(values ...any) {
	for _, value := range values {
		switch v := value.(type) {
		case interface{ Show() }:
			v.Show()
		case []sweep.Record:
			Results(v).Show()
		case *qrlib.Schedule:
			if gonbui.IsNotebook {
				Schedule(v).Show()
			}
			showText(v.String(), "")
		case interface{ HTML() string }:
			showText(fmt.Sprint(v), v.HTML())
		default:
			showText(fmt.Sprint(v), "")
		}
	}
}

// showText displays rather than prints, which keeps it in order with the pictures.
func showText(text, html string) {
	if !gonbui.IsNotebook {
		fmt.Println(text)
		return
	}
	forms := map[protocol.MIMEType]any{protocol.MIMETextPlain: text}
	if html != "" {
		forms[protocol.MIMETextHTML] = html
	}
	display(&protocol.DisplayData{Data: forms})
}

// display waits for the kernel, which drops what it has not read when the cell ends.
func display(data *protocol.DisplayData) {
	gonbui.SendData(data)
	gonbui.Sync()
}
