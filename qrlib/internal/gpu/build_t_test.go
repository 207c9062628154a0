package gpu_test

import (
	"fmt"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// checkBuilder updates three columns by one panel, two of whose taus are zero.
func checkBuilder[T qrlib.Float](t *testing.T, builder schedule.TBuilder, width int) {
	t.Helper()
	input := newTrial[T](t, qrlib.Shape{Batch: 2, M: width + 3, N: width + 3}, matgen.Spec{})
	for i := range input.a.M {
		input.a.Set(1, i, 0, 0)
		input.a.Set(1, i, width/2, 0)
	}
	options := schedule.Options{Variant: schedule.ColumnPipeline, Builder: builder, Width: width}
	input.run(t, options, gpu.Limits(gputest.Require(t))).mustKeepPromise(t, fmt.Sprint(builder, " at width ", width))
}

// This test is small enough to run under compute-sanitizer.
func TestTBuildersOnAnOddShape(t *testing.T) {
	for _, builder := range schedule.TBuilders {
		checkBuilder[float32](t, builder, 75)
	}
}

func TestTBuildersAtEveryWidth(t *testing.T) {
	widths := []int{1, 2, 3, 16, 17, 33, 64, 65, 128}
	if gputest.Require(t); !gputest.Simulated() {
		widths = nil
		for width := range schedule.MaxWidth {
			widths = append(widths, width+1)
		}
	}
	for _, builder := range schedule.TBuilders {
		for _, width := range widths {
			checkBuilder[float32](t, builder, width)
			checkBuilder[float64](t, builder, width)
		}
	}
}
