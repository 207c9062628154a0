package sweep

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qrlab/qrlab/internal/csvtext"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// ReadCSV reads times that were taken elsewhere, such as a competitor's, from
// a table with a header. Two columns are enough:
//
//	n,ms
//	64,0.41
//
// The other columns are those of [WriteCSV], and shape, as BxMxN. The batch
// defaults to 1, m to n, and the implementation to the name given. A row without
// a residual is not [Record.Checked]. Columns of any other name are passed over.
func ReadCSV(r io.Reader, implementation string) ([]Record, error) {
	table := csv.NewReader(afterByteOrderMark(r))
	header, err := table.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for i, name := range header {
		if header[i] = strings.ToLower(strings.TrimSpace(name)); header[i] != "" && slices.Contains(header[:i], header[i]) {
			return nil, fmt.Errorf("two columns are named %s", header[i])
		}
	}
	if !slices.Contains(header, "ms") || (!slices.Contains(header, "n") && !slices.Contains(header, "shape")) {
		return nil, fmt.Errorf("the first line must name the columns, with ms and either n or shape; it has %.200q", strings.Join(header, ","))
	}
	var records []Record
	for {
		cells, err := table.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		row := map[string]string{}
		for i, text := range cells {
			row[header[i]] = strings.TrimSpace(csvtext.Unguard(text))
		}
		if strings.Join(cells, "") == "" { // a spreadsheet's blank line
			continue
		}
		record, err := parseRow(row, implementation)
		if err != nil {
			line, _ := table.FieldPos(0)
			return records, fmt.Errorf("line %d: %w", line, err)
		}
		records = append(records, record)
	}
}

func parseRow(row map[string]string, implementation string) (Record, error) {
	nan := math.NaN()
	r := Record{Version: FormatVersion, MS: nan, Residual: nan, ColumnResidual: nan, Orthogonality: nan}
	r.Implementation, r.Op, r.DType, r.Family, r.Batch = implementation, OpFactor, Float32, string(matgen.Dense), 1
	for _, column := range csvColumns(&r) {
		if text := row[column.name]; text != "" {
			if err := parseCell(text, column.value); err != nil {
				return r, fmt.Errorf("cannot read %.40q as %s: %w", text, column.name, err)
			}
		}
	}
	if row["m"] == "" {
		r.M = cmp.Or(r.M, r.N)
	}
	if builtIn := strings.ToLower(r.Implementation); isBuiltIn(builtIn) {
		r.Implementation = builtIn
		r.Case = r.withDefaults()
	}
	if r.Unchecked = r.Ran() && row["residual"] == ""; r.Ran() && row["gate"] == "" {
		r.judge(row["orthogonality"] != "")
	}
	switch {
	case min(r.Batch, r.M, r.N) < 1:
		return r, fmt.Errorf("%s is not a shape", r.ShapeLabel())
	case r.Ran() && (!(r.MS > 0) || math.IsInf(r.MS, 0)):
		return r, fmt.Errorf("ms is %q; give a positive time, or say in a column named reason why there is none", row["ms"])
	}
	return r, cmp.Or(oneOf("op", r.Op, Ops()...), oneOf("dtype", r.DType, Float32, Float64))
}

// csvColumns gives a pointer to the field for each column that can be read.
func csvColumns(r *Record) []cell {
	return []cell{
		{"implementation", &r.Implementation}, {"op", &r.Op}, {"dtype", &r.DType},
		{"shape", &r.Case}, {"batch", &r.Batch}, {"m", &r.M}, {"n", &r.N}, {"family", &r.Family}, {"cond", &r.Cond}, {"seed", &r.Seed},
		{"precision", &r.Precision}, {"variant", &r.Variant}, {"builder", &r.Builder},
		{"width", &r.Width}, {"inner_width", &r.InnerWidth}, {"threads", &r.Threads},
		{"chosen", &r.Chosen}, {"ms", &r.MS}, {"min_ms", &r.MinMS}, {"max_ms", &r.MaxMS},
		{"repeats", &r.Repeats}, {"inputs", &r.Inputs}, {"host_ms", &r.HostMS}, {"workspace_bytes", &r.WorkspaceBytes},
		{"residual", &r.Residual}, {"column_residual", &r.ColumnResidual}, {"orthogonality", &r.Orthogonality},
		{"gate", &r.Gate}, {"promise", &r.Promise}, {"reason", &r.Reason},
		{"device", &r.Device}, {"gpu", &r.GPU}, {"commit", &r.Commit}, {"label", &r.RunLabel}, {"time", &r.Time},
	}
}

func parseCell(text string, field any) (err error) {
	switch field := field.(type) {
	case *string:
		*field = text
	case *int:
		*field, err = strconv.Atoi(text)
	case *int64:
		*field, err = strconv.ParseInt(text, 10, 64)
	case *uint64:
		*field, err = strconv.ParseUint(text, 10, 64)
	case *float64:
		*field, err = strconv.ParseFloat(text, 64)
	case *bool:
		*field, err = strconv.ParseBool(text)
	case *time.Time:
		*field, err = time.Parse(time.RFC3339, text)
	case *Case:
		shapes, err := ParseShapes(text)
		if err != nil || len(shapes) != 1 {
			return errors.New("give one shape, as BxMxN or MxN")
		}
		field.Batch, field.M, field.N = shapes[0].Batch, shapes[0].M, shapes[0].N
	}
	if number := (*strconv.NumError)(nil); errors.As(err, &number) {
		return number.Err
	}
	return err
}
