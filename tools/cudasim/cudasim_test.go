package cudasim_test

import (
	"os"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

// run launches a kernel of testdata on a fresh array, and returns its first element.
func run(t *testing.T, file, entry string) (int32, error) {
	t.Helper()
	device := gputest.Require(t)
	source, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	launch := cuda.Launch{Kernel: cuda.Kernel{File: file, Entry: entry, Source: string(source)}, Block: cuda.Dim{X: 64}, Shared: 512}
	if entry == "cooperation" {
		launch.Grid.X, launch.Cooperative = 20, true
	}
	program, err := cuda.NewExecutable(t.Context(), device, 0, func(r *cuda.Recorder, _ int) {
		launch.Args = []any{r.Scratch("out", 4000)}
		r.Launch(launch)
	})
	if err != nil {
		t.Fatal(err)
	}
	out := make([]int32, 1)
	err = program.Run(t.Context(), 0, cuda.Output{Scratch: "out", To: cuda.Bytes(out)})
	if err := program.Close(); err != nil {
		t.Error(err)
	}
	return out[0], err
}

// On a real GPU this test shows that the simulator's reading of the instructions is right.
func TestSoundKernels(t *testing.T) {
	for _, entry := range []string{"warps", "cooperation", "copies", "tensor_cores"} {
		if got, err := run(t, "sound.cu", entry); got != 1 || err != nil {
			t.Errorf("%s: got %d, %v", entry, got, err)
		}
	}
}

func requireSimulator(t *testing.T) {
	t.Helper()
	if gputest.Require(t); !gputest.Simulated() {
		t.Skip("faulty kernels run only under tools/cudasim/run")
	}
}

func TestFaultsFailTheLaunch(t *testing.T) {
	requireSimulator(t)
	for _, entry := range []string{
		"far_read", "near_write", "shared_overrun", "shared_underrun", "misaligned", "too_many_threads", "split_warp", "endless_wait",
	} {
		if _, err := run(t, "faulty.cu", entry); err == nil {
			t.Errorf("%s ran without an error", entry)
		}
	}
}

func TestRacesShowAsPoison(t *testing.T) {
	requireSimulator(t)
	entries := []string{"missing_wait"}
	if order := os.Getenv("CUDASIM_ORDER"); order == "" || order == "forward" {
		entries = append(entries, "missing_barrier")
	}
	for _, entry := range entries {
		if got, err := run(t, "faulty.cu", entry); got != -1 || err != nil {
			t.Errorf("%s: got %d, %v; want all ones", entry, got, err)
		}
	}
}
