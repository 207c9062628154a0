package notebook

import (
	"cmp"
	"regexp"
	"strings"
)

// exitReport is the only sign that GoNB gives of a panic or a failed program:
// a message of its own on the cell's standard error.
var exitReport = regexp.MustCompile(`^(\^C\n)?(exit status \d+|signal: [^\n]+)\n$`)

// place is where an output with a display identifier stands.
type place struct {
	cell  *Cell
	index int
}

// collector turns the kernel's messages into the outputs of cells.
type collector struct {
	displays map[string]place
	// failure says why the current cell failed. The traceback of a compile error shows where.
	failure, traceback string
}

func (c *collector) add(cell *Cell, m message) {
	body := m.Content
	switch m.Type {
	case "stream":
		c.addStream(cell, body)
	case "error":
		c.failure, c.traceback = cmp.Or(body.ErrorValue, "the kernel reported an error"), strings.Join(body.Traceback, "\n")
		cell.Outputs = append(cell.Outputs, Output{
			Type: "error", ErrorName: &body.ErrorName, ErrorValue: &body.ErrorValue, Traceback: append([]string{}, body.Traceback...),
		})
	case "display_data", "update_display_data", "execute_result":
		output := Output{Type: "display_data", Data: orEmpty(body.Data), Metadata: orEmpty(body.Metadata)}
		id := body.Transient.DisplayID
		if at, known := c.displays[id]; known {
			at.cell.Outputs[at.index] = output
			return
		}
		if id != "" {
			c.displays[id] = place{cell, len(cell.Outputs)}
		}
		cell.Outputs = append(cell.Outputs, output)
	}
}

func (c *collector) addStream(cell *Cell, body content) {
	if body.Text == "" {
		return
	}
	if last := len(cell.Outputs) - 1; last >= 0 && cell.Outputs[last].Stream == body.Stream {
		cell.Outputs[last].Text += Text(body.Text)
	} else {
		cell.Outputs = append(cell.Outputs, Output{Type: "stream", Stream: body.Stream, Text: Text(body.Text)})
	}
	if body.Stream == "stderr" && exitReport.MatchString(body.Text) {
		c.failure = ""
		for _, output := range cell.Outputs {
			if output.Stream == "stderr" {
				c.failure += string(output.Text)
			}
		}
	}
}

func orEmpty(m map[string]any) map[string]any {
	if m == nil {
		return map[string]any{}
	}
	return m
}
