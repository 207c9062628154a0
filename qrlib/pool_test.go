package qrlib

import (
	"testing"
)

func TestCallsOfOneShapeShareAPlan(t *testing.T) {
	for _, device := range Devices() {
		factor := func(options ...Option) *Factorization[float32] {
			f, err := Factor(t.Context(), NewBatch[float32](2, 3, 3), append(options, WithDevice(device))...)
			if err != nil {
				t.Fatal(err)
			}
			return f
		}
		first := factor()
		if factor(WithPositiveDiagonal()).schedule != first.schedule {
			t.Errorf("%v: the second call planned again", device)
		}
		if factor(WithPrecision(Fast)).schedule == first.schedule {
			t.Errorf("%v: a call in another precision got the same plan", device)
		}
		ReleaseMemory()
		if factor().schedule == first.schedule {
			t.Errorf("%v: the plan outlived ReleaseMemory", device)
		}
	}
}
