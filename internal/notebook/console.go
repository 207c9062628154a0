package notebook

import (
	"context"
	"encoding/base64"
	"os"
	"strings"
)

// Console is a kernel that is given its cells one at a time.
type Console struct{ kernel *kernel }

// Listener hears a cell's outputs as they come.
type Listener interface {
	// Stream is text on "stdout" or "stderr".
	Stream(name, text string)
	// Display is a display's plain text, and its PNG image if it has one.
	Display(text string, picture []byte)
}

// OpenConsole starts a kernel whose working folder is dir, and whose cells import
// the qrlab in the folder module. The variables are added to its environment.
func OpenConsole(ctx context.Context, tools Tools, dir, module string, variables ...string) (*Console, error) {
	k, err := startKernel(ctx, tools, setting{dir: dir, module: module, variables: variables})
	return &Console{k}, err
}

// Folder is a temporary folder that lasts until Close.
func (c *Console) Folder() string { return c.kernel.folder }

// Run runs a cell. If that does not compile, or its program fails, the error is a
// *CellError. After any other the console can only be closed.
func (c *Console) Run(ctx context.Context, code string, listener Listener) error {
	var failure error
	err := c.kernel.execute(ctx, code, func(m message) {
		switch body := m.Content; m.Type {
		case "stream":
			if body.Stream == "stderr" && exitReport.MatchString(body.Text) {
				failure = &CellError{Cause: causeOf(body.Text), Exited: true}
			} else {
				listener.Stream(body.Stream, body.Text)
			}
		case "error":
			failure = &CellError{Cause: causeOf(colour.ReplaceAllString(body.ErrorValue, "")), Report: strings.Join(body.Traceback, "\n")}
		case "display_data", "update_display_data":
			text, _ := body.Data["text/plain"].(string)
			encoded, _ := body.Data["image/png"].(string)
			picture, _ := base64.StdEncoding.DecodeString(encoded) // the kernel encoded it, and signed the message
			listener.Display(text, picture)
		}
	})
	if err != nil {
		return err
	}
	return failure
}

// Interrupt stops the cell's program, if it has started.
func (c *Console) Interrupt() { _ = c.kernel.process.Process.Signal(os.Interrupt) }

// Close ends the kernel.
func (c *Console) Close() { c.kernel.close() }
