// Package notebook runs Jupyter notebooks on the GoNB kernel. It speaks
// Jupyter's messaging protocol itself, so it needs neither Python nor Jupyter.
package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Notebook is a document in Jupyter's format 4. Its fields, and those of Cell
// and Output, are in the order in which Jupyter saves them.
type Notebook struct {
	Cells    []Cell         `json:"cells"`
	Metadata map[string]any `json:"metadata"`
	Major    int            `json:"nbformat"`
	Minor    int            `json:"nbformat_minor"`
}

// Cell is a cell of code, Markdown or raw text.
type Cell struct {
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Type        string          `json:"cell_type"`
	// Count is a number, or null before the cell has run. Only code has one.
	Count    json.RawMessage `json:"execution_count,omitempty"`
	ID       string          `json:"id,omitempty"`
	Metadata map[string]any  `json:"metadata"`
	Outputs  []Output        `json:"outputs,omitzero"`
	Source   Text            `json:"source"`
}

// IsCode reports whether the kernel runs the cell.
func (c *Cell) IsCode() bool { return c.Type == "code" }

// Output is one thing that a cell printed or displayed, or its error.
type Output struct {
	Data       map[string]any `json:"data,omitzero"`
	ErrorName  *string        `json:"ename,omitempty"`
	ErrorValue *string        `json:"evalue,omitempty"`
	Metadata   map[string]any `json:"metadata,omitzero"`
	Stream     string         `json:"name,omitempty"`
	Type       string         `json:"output_type"`
	Text       Text           `json:"text,omitempty"`
	Traceback  []string       `json:"traceback,omitzero"`
}

// Text is a string that Jupyter stores either whole or as a list of lines.
type Text string

// MarshalJSON writes the list of lines, which makes for readable diffs.
func (t Text) MarshalJSON() ([]byte, error) {
	return encode(slices.AppendSeq([]string{}, strings.Lines(string(t))))
}

// UnmarshalJSON reads either form.
func (t *Text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*t = Text(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// Read loads a Go notebook.
func Read(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var n Notebook
	if err := json.Unmarshal(data, &n); err != nil {
		return nil, fmt.Errorf("%s is not a Jupyter notebook: %w", path, err)
	}
	if n.Major != 4 {
		return nil, fmt.Errorf("%s is not a notebook in Jupyter's format 4", path)
	}
	kernel, _ := n.Metadata["kernelspec"].(map[string]any)
	if language, ok := kernel["language"].(string); ok && !strings.EqualFold(language, "go") {
		return nil, fmt.Errorf("%s is a %s notebook; only Go notebooks can be run", path, language)
	}
	return &n, nil
}

// clear forgets an earlier run, and supplies the fields that the format requires.
func (n *Notebook) clear() {
	if n.Metadata == nil {
		n.Metadata = map[string]any{}
	}
	if n.Cells == nil {
		n.Cells = []Cell{}
	}
	for i := range n.Cells {
		cell := &n.Cells[i]
		if cell.Metadata == nil {
			cell.Metadata = map[string]any{}
		}
		if cell.IsCode() {
			cell.Count, cell.Outputs = json.RawMessage("null"), []Output{}
		}
	}
}

// encode lays JSON out as Jupyter does.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
