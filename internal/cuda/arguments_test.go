package cuda

import (
	"bytes"
	"strings"
	"testing"
	"unsafe"
)

func TestArgumentsAreLaidOutAsInC(t *testing.T) {
	type inner struct {
		Pointer Ptr
		note    string `cuda:"-"`
	}
	got, err := marshal(struct {
		flag  bool
		Count int32
		Inner inner
		Pair  [2]int16
	}{true, -2, inner{0x0102, "host only"}, [2]int16{3, 4}})
	want := []byte{1, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 2, 1, 0, 0, 0, 0, 0, 0, 3, 0, 4, 0, 0, 0, 0, 0}
	if err != nil || !bytes.Equal(got.data, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestDriverStructsHaveTheirSizesInC(t *testing.T) {
	if config, attribute := unsafe.Sizeof(launchConfig{}), unsafe.Sizeof(launchAttribute{}); config != 56 || attribute != 72 {
		t.Errorf("CUlaunchConfig has %d bytes and CUlaunchAttribute %d", config, attribute)
	}
}

func TestRecorderRefusesMistakes(t *testing.T) {
	for want, program := range map[string]Program{
		"a Go int cannot":  func(r *Recorder) { r.Launch(Launch{Args: []any{1}}) },
		"nil cannot":       func(r *Recorder) { r.Launch(Launch{Args: []any{nil}}) },
		"grid {0 70000 0}": func(r *Recorder) { r.Launch(Launch{Grid: Dim{Y: 70000}}) },
		"clusters of 2":    func(r *Recorder) { r.Launch(Launch{Grid: Dim{X: 3}, Cluster: 2}) },
		"does not precede": func(r *Recorder) { r.Step(1, 0) },
		"2³¹":              func(r *Recorder) { r.Gemm(Gemm{Batch: 1, M: 1 << 31, N: 1}) },
	} {
		if _, err := Inspect(program); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestInspectCountsKernelsAndLargestScratch(t *testing.T) {
	needs, err := Inspect(func(r *Recorder) {
		for _, bytes := range []int{100, 300, 200} {
			r.Launch(Launch{Kernel: Kernel{File: "k.cu", Entry: "k"}, Args: []any{r.Scratch("x", bytes)}})
		}
		if r.Scratch("x", 1) == r.Scratch("y", 1) {
			t.Error("two scratch blocks have one address")
		}
		for lane := range 2 {
			r.Step(lane)
			r.Gemm(Gemm{Batch: 1, M: 1, N: 1, K: 1})
		}
	})
	if err != nil || len(needs.Kernels) != 1 || needs.Launches != 5 || needs.Scratch != 301 || needs.BLASBytes != 2*blasWorkspaceBytes {
		t.Errorf("got %+v, %v", needs, err)
	}
}
