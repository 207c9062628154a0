package plots

import (
	"encoding/csv"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/qrlab/qrlab/internal/csvtext"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Table is rows of values under a header. Text stays text in every form: HTML
// escapes it, and CSV keeps a spreadsheet from taking it for a formula.
type Table struct {
	header  []string
	rows    [][]any
	caption string
}

// NewTable starts a table with these columns.
func NewTable(header ...string) *Table { return &Table{header: header} }

// Add appends a row. Floating-point values are shown to three digits.
func (t *Table) Add(values ...any) { t.rows = append(t.rows, slices.Clone(values)) }

// scientific is a value that is shown with an exponent whatever its size.
type scientific float64

// Results tabulates records: a row for each, with its time and errors, or the
// reason why it did not run.
func Results(records []sweep.Record) *Table {
	t := NewTable("shape", "family", "method", "ms", "GFLOP/s", "residual", "orthogonality", "gate")
	t.caption, _ = provenance(records)
	t.caption = strings.TrimSpace(t.caption + " " + emulationNote(sweep.Select(records, sweep.Record.Ran)))
	devices := len(distinct(records, deviceTrait)) > 1
	for _, r := range records {
		family := r.Family + when(r.Cond != 0, fmt.Sprint(" cond=", r.Cond))
		method := r.Label() + when(r.DType == sweep.Float64, " float64") + when(r.Op == sweep.OpQR, ", Q and R") + when(r.InSolves(), ", "+r.Op) +
			when(r.Threads > 0, fmt.Sprint(" threads=", r.Threads)) + when(r.Seed > 0, fmt.Sprint(" seed=", r.Seed)) +
			when(r.RunLabel != "", " ("+r.RunLabel+")") + when(devices && r.Device != "", " on "+r.Device)
		var orthogonality any = scientific(r.Orthogonality)
		if r.Gate && failed(r.Orthogonality) { // it cannot have been measured
			orthogonality = ""
		}
		switch {
		case !r.Ran():
			t.Add(r.ShapeLabel(), family, method, "", "", "", "", "did not run: "+r.Reason)
		case !r.Checked():
			t.Add(r.ShapeLabel(), family, method, r.MS, r.GFLOPS(), "", "", "not checked")
		default:
			t.Add(r.ShapeLabel(), family, method, r.MS, r.GFLOPS(), scientific(r.Residual), orthogonality, when(r.Gate, "passes")+when(!r.Gate, "FAILS"))
		}
	}
	return t
}

// format gives a value's text, rounded unless exact, and whether it is a number.
func format(value any, exact bool) (text string, numeric bool) {
	switch v := value.(type) {
	case int, int32, int64, uint32, uint64:
		return fmt.Sprint(v), true
	case float32, float64, scientific:
		text = fmt.Sprint(v)
		x, _ := strconv.ParseFloat(text, 64) // it was just printed
		if _, always := v.(scientific); always && !exact {
			text = exponential(x)
		} else if !exact {
			text = number(x)
		}
		return text, true
	}
	return fmt.Sprint(value), false
}

// String aligns the table as plain text.
func (t *Table) String() string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range t.lines(false, func(text string) string { return strings.Join(strings.FieldsFunc(text, isControl), " ") }) {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes everything
	return out.String() + when(t.caption != "", strings.Join(strings.FieldsFunc(t.caption, isControl), " ")+"\n")
}

func isControl(letter rune) bool { return letter < ' ' || letter == 0x7f }

// WriteCSV writes the table with its numbers in full.
func (t *Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.lines(true, csvtext.Guard))
}

// lines are the header and the rows, with clean applied to all that is not a number.
func (t *Table) lines(exact bool, clean func(string) string) [][]string {
	lines := make([][]string, 1+len(t.rows))
	for _, name := range t.header {
		lines[0] = append(lines[0], clean(name))
	}
	for i, row := range t.rows {
		for _, value := range row {
			text, numeric := format(value, exact)
			if !numeric {
				text = clean(text)
			}
			lines[i+1] = append(lines[i+1], text)
		}
	}
	return lines
}

// HTML gives the table as an HTML element, with its numbers aligned right.
func (t *Table) HTML() string {
	numeric := map[int]bool{}
	for _, row := range t.rows {
		for j, value := range row {
			_, is := format(value, false)
			numeric[j] = numeric[j] || is
		}
	}
	var out strings.Builder
	// Jupyter would otherwise typeset what stands between dollar signs.
	out.WriteString(`<table class="tex2jax_ignore mathjax_ignore">`)
	if t.caption != "" {
		fmt.Fprintf(&out, `<caption style="caption-side:bottom;text-align:left">%s</caption>`, html.EscapeString(t.caption))
	}
	for i, row := range t.lines(false, html.EscapeString) {
		tag := when(i == 0, "th") + when(i > 0, "td")
		out.WriteString(when(i == 0, "<thead>") + "<tr>")
		for j, text := range row {
			fmt.Fprintf(&out, `<%s style="text-align:%s">%s</%[1]s>`, tag, when(numeric[j], "right")+when(!numeric[j], "left"), text)
		}
		out.WriteString("</tr>" + when(i == 0, "</thead><tbody>") + "\n")
	}
	out.WriteString("</tbody></table>")
	return out.String()
}
