package verify

import (
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func TestACellThatCannotFitIsRefused(t *testing.T) {
	huge := cell{shape: qrlib.Shape{Batch: 1 << 10, M: 1 << 15, N: 1 << 15}}
	err := runCell[float32](t.Context(), Grid{Device: qrlib.CPU()}, huge, nil)
	if err == nil || !strings.Contains(err.Error(), "checking it needs") {
		t.Errorf("got %v", err)
	}
}
