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

func TestAnotherProgramKeepsItsLook(t *testing.T) {
	torch := record(64, "", 1, 1e-7)
	torch.Implementation, torch.Variant, torch.RunLabel = "torch", "", "old"
	again := torch
	again.RunLabel = "new"
	lookIn := func(r sweep.Record, records ...sweep.Record) mark {
		table, _ := arrange("", records)
		return table.looks[table.methodOf(r)]
	}
	want := lookIn(torch, record(64, "auto", 1, 1e-7), torch)
	more := []sweep.Record{record(64, "auto", 1, 1e-7), record(64, "tf32", 1, 1e-4), torch, again}
	if got := lookIn(torch, more...); got != want {
		t.Errorf("beside a second method, torch changes from %v to %v", want, got)
	}
	if got := lookIn(again, more...); got != (mark{want.colour, want.shape | hollow}) {
		t.Errorf("its second run looks like %v, and its first like %v", got, want)
	}
}
