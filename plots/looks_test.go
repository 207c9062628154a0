package plots

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

func TestAPairOfModesHasAShapeOfItsOwn(t *testing.T) {
	precisions := []string{"fp16x3:fp16", "fp16", "fp16x3", "tf32:fp16"}
	var records []sweep.Record
	for _, variant := range []string{"compact-wy", "recursive"} {
		for _, precision := range precisions {
			r := record(64, precision, 1, 1e-4)
			r.Variant = variant
			records = append(records, r)
		}
	}
	table, _ := arrange("", records)
	for _, a := range records {
		for _, b := range records {
			x, y := table.looks[table.methodOf(a)], table.looks[table.methodOf(b)]
			if (x.shape == y.shape) != (a.Precision == b.Precision) || (x.colour == y.colour) != (a.Variant == b.Variant) {
				t.Fatalf("%s looks like %v, and %s like %v", a.Label(), x, b.Label(), y)
			}
		}
	}
}
