package cuda_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

const assertedSource = `
constexpr int THREADS = 64;
template <class T> struct Span { T* data; int first_row, w_tiles; };
struct Job { bool upper; Span<float> from; float scale[3]; };
extern "C" __global__ void first() {}
extern "C" __global__ void second() {} // and no newline`

type span struct {
	Data             cuda.Ptr
	note             string `cuda:"-"` //nolint:unused // it is here to be left out
	FirstRow, WTiles int32
}

type jobOf[Span any] struct {
	Upper   bool
	From    Span
	Factors [3]float32 `cuda:"scale"`
}

func asserting(entry string, list ...cuda.Assertion) cuda.Kernel {
	return cuda.Kernel{Source: assertedSource, Entry: entry}.Asserting(list...)
}

func TestKernelsWithTrueAssertionsShareABinary(t *testing.T) {
	gputest.RequireNVRTC(t)
	t.Setenv("QRLAB_CACHE", t.TempDir())
	truths := func() cuda.Assertion {
		return cuda.All(cuda.Equal("THREADS", 64), cuda.AtMost("THREADS", 64), cuda.Layout[span]("Span<float>"), cuda.Layout[jobOf[span]]("Job"))
	}
	binaries := 0
	ctx := cuda.WithProgress(t.Context(), func(_, total int) { binaries = total })
	must(t, cuda.Precompile(ctx, 90, []cuda.Kernel{asserting("first", truths()), asserting("second", truths())}))
	if binaries != 1 {
		t.Errorf("compiled %d binaries", binaries)
	}
}

func TestAWrongAssertionIsACompileErrorThatNamesIt(t *testing.T) {
	gputest.RequireNVRTC(t)
	type swapped struct {
		Data             cuda.Ptr
		WTiles, FirstRow int32
	}
	type narrow struct {
		Data     cuda.Ptr
		FirstRow int32
		WTiles   int16
	}
	type short struct{ Data cuda.Ptr }
	type misnamed struct {
		Data            cuda.Ptr
		LastRow, WTiles int32
	}
	for want, wrong := range map[string]cuda.Assertion{
		"Go expects THREADS == 128":                           cuda.Equal("THREADS", 128),
		"Go expects THREADS <= 63":                            cuda.AtMost("THREADS", 63),
		"Go expects sizeof(Span<float>) == 8":                 cuda.Layout[short]("Span<float>"),
		"Go expects MEMBER_SIZE(Span<float>, w_tiles) == 2":   cuda.Layout[narrow]("Span<float>"),
		"Go expects MEMBER_OFFSET(Job, from.first_row) == 20": cuda.Layout[jobOf[swapped]]("Job"),
		"last_row": cuda.Layout[misnamed]("Span<float>"),
	} {
		// The sound kernel comes first, and its binary must not hide the other's mistake.
		err := cuda.Precompile(t.Context(), 90, []cuda.Kernel{asserting("first"), asserting("first", wrong)})
		if !errors.Is(err, cuda.ErrCompile) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestALoadedKernelDoesNotHideAWrongAssertion(t *testing.T) {
	d := gputest.Require(t)
	run := func(threads int) error {
		return d.Run(t.Context(), func(r *cuda.Recorder) {
			r.Launch(cuda.Launch{Kernel: asserting("first", cuda.Equal("THREADS", threads))})
		})
	}
	must(t, run(64))
	if err := run(65); !errors.Is(err, cuda.ErrCompile) {
		t.Errorf("got %v", err)
	}
}
