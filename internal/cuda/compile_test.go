package cuda_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func constantKernel(value string) cuda.Kernel {
	return cuda.Kernel{Entry: "constant", Defines: []string{"VALUE=" + value}, Source: `extern "C" __global__ void constant(int* x) { *x = VALUE; }`}
}

func TestCacheIsFilledOnceAndHeals(t *testing.T) {
	gputest.RequireNVRTC(t)
	t.Setenv("QRLAB_CACHE", t.TempDir())
	expect := func(when string, want ...[2]int) {
		t.Helper()
		var reports [][2]int
		ctx := cuda.WithProgress(t.Context(), func(done, total int) { reports = append(reports, [2]int{done, total}) })
		must(t, cuda.Precompile(ctx, 90, []cuda.Kernel{constantKernel("1"), constantKernel("2"), constantKernel("1")}))
		if !slices.Equal(reports, want) {
			t.Errorf("%s: progress %v, want %v", when, reports, want)
		}
	}
	expect("cold", [2]int{0, 2}, [2]int{1, 2}, [2]int{2, 2})
	expect("warm")
	files, err := os.ReadDir(cuda.CacheFolder())
	must(t, err)
	must(t, os.Truncate(filepath.Join(cuda.CacheFolder(), files[0].Name()), 100))
	expect("damaged", [2]int{0, 1}, [2]int{1, 1})
	expect("healed")
}

func TestUnwritableCacheIsNoObstacle(t *testing.T) {
	d := gputest.Require(t)
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o644))
	t.Setenv("QRLAB_CACHE", filepath.Join(file, "cache")) // unwritable even for root
	x := upload(t, d, []int32{0})
	must(t, d.Run(t.Context(), func(r *cuda.Recorder) { r.Launch(cuda.Launch{Kernel: constantKernel("7"), Args: []any{x}}) }))
	if got := download[int32](t, d, x, 1); got[0] != 7 {
		t.Errorf("got %v", got)
	}
	if err := cuda.Precompile(t.Context(), 90, []cuda.Kernel{constantKernel("7")}); err == nil {
		t.Error("filling an unwritable cache succeeded")
	}
}

func TestCompileErrorHoldsTheLog(t *testing.T) {
	gputest.RequireNVRTC(t)
	err := cuda.Precompile(t.Context(), 90, []cuda.Kernel{constantKernel("no_such_name")})
	if !errors.Is(err, cuda.ErrCompile) || strings.Count(err.Error(), "no_such_name") < 2 {
		t.Errorf("got %v", err)
	}
}

func TestCompileHonoursCancellation(t *testing.T) {
	gputest.RequireNVRTC(t)
	t.Setenv("QRLAB_CACHE", t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := cuda.Precompile(ctx, 90, []cuda.Kernel{constantKernel("3")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownGPUSaysWhichCompilerToInstall(t *testing.T) {
	gputest.RequireNVRTC(t)
	err := cuda.Precompile(t.Context(), 990, []cuda.Kernel{constantKernel("1")})
	for _, want := range []string{"does not know compute capability 99.0", "needs the newest NVRTC", "pip install"} {
		if !errors.Is(err, cuda.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
