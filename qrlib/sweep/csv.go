package sweep

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qrlab/qrlab/internal/csvtext"
)

// WriteCSV writes a header and a row for each record, without the profiles.
// What was not measured is an empty cell. Text that a spreadsheet would take
// for a formula gets an apostrophe in front.
func WriteCSV(w io.Writer, records []Record) error {
	out := csv.NewWriter(w)
	var row []string
	for _, c := range cells(Record{}) {
		row = append(row, c.name)
	}
	rows := [][]string{row}
	for _, r := range records {
		row = nil
		for _, c := range cells(r) {
			row = append(row, c.text())
		}
		rows = append(rows, row)
	}
	return out.WriteAll(rows)
}

// cell is one field of a record. A nil value was not measured.
type cell struct {
	name  string
	value any
}

func (c cell) text() string {
	switch value := c.value.(type) {
	case nil:
		return ""
	case string:
		return csvtext.Guard(value)
	default:
		return strings.TrimPrefix(fmt.Sprint(value), "+") // as in +Inf
	}
}

func cells(r Record) []cell {
	when := func(known bool, value any) any {
		if known {
			return value
		}
		return nil
	}
	ran := func(value any) any { return when(r.Ran(), value) }
	checked := func(value any) any { return when(r.Checked(), value) }
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(r.Libraries)) {
		versions = append(versions, name+" "+r.Libraries[name])
	}
	return []cell{
		{"implementation", r.Implementation}, {"op", r.Op}, {"dtype", r.DType},
		{"batch", r.Batch}, {"m", r.M}, {"n", r.N}, {"family", r.Family}, {"cond", r.Cond}, {"seed", r.Seed},
		{"precision", r.Precision}, {"variant", r.Variant}, {"builder", r.Builder},
		{"width", when(r.Width > 0, r.Width)}, {"inner_width", when(r.InnerWidth > 0, r.InnerWidth)}, {"threads", when(r.Threads > 0, r.Threads)},
		{"chosen", r.Chosen}, {"ms", ran(r.MS)}, {"min_ms", ran(r.MinMS)}, {"max_ms", ran(r.MaxMS)},
		{"repeats", ran(r.Repeats)}, {"inputs", ran(r.Inputs)}, {"host_ms", when(r.HostMS > 0, r.HostMS)},
		{"floor_ms", when(r.FloorMS() > 0, r.FloorMS())}, {"gflops", ran(r.GFLOPS())},
		{"workspace_bytes", when(r.Chosen != "", r.WorkspaceBytes)},
		{"residual", checked(r.Residual)}, {"column_residual", checked(r.ColumnResidual)}, {"orthogonality", checked(r.Orthogonality)},
		{"gate", checked(r.Gate)}, {"promise", checked(r.Promise)}, {"reason", r.Reason},
		{"device", r.Device}, {"gpu", r.GPU}, {"libraries", strings.Join(versions, ", ")}, {"commit", r.Commit},
		{"time", when(!r.Time.IsZero(), r.Time.Format(time.RFC3339))}, {"label", r.RunLabel},
	}
}
