package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// process prepares the command as a process of its own, after a line of shell.
func process(t *testing.T, prelude string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", prelude + "\nexec \"$@\"", "sh", self}, args...)...)
	cmd.Env = append(os.Environ(), "QRLAB_TEST_AS=command", "QRLAB_DEVICE=cpu")
	return cmd
}

// zerosFile makes a .npy file of so many 16×16 matrices, a KiB each, that takes no room on the disk.
func zerosFile(t *testing.T, batch int) string {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, 16, 16)}", batch)
	path := textFile(t, "zeros.npy", fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n", header))
	check(t, os.Truncate(path, 128+int64(batch)<<10))
	return path
}

func TestAFullDiskLeavesTheEarlierFile(t *testing.T) {
	for _, memory := range []string{"1G", "100K"} {
		out := textFile(t, "out.npz", "earlier")
		cmd := process(t, "ulimit -f 64", "factor", zerosFile(t, 1000), "--mode", "reduced", "--memory", memory, "-o", out)
		text, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(string(text), "cannot write "+out) {
			t.Errorf("%v: %s", cmd.ProcessState, text)
		}
		expectUntouched(t, out)
	}
}

// startLongJob returns once both the output and the array that waits for its turn have begun.
func startLongJob(t *testing.T, prelude string, batch int) (cmd *exec.Cmd, out string) {
	out = textFile(t, "out.npz", "earlier")
	cmd = process(t, prelude, "factor", zerosFile(t, batch), "--memory", "1M", "-o", out)
	check(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if entries, _ := os.ReadDir(filepath.Dir(out)); len(entries) == 3 {
			return cmd, out
		}
		if time.Now().After(deadline) {
			t.Fatal("no output was begun")
		}
	}
}

func TestASignalLeavesTheEarlierFile(t *testing.T) {
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(s.String(), func(t *testing.T) {
			if s == syscall.SIGHUP && signal.Ignored(s) {
				t.Skip("the tests run under nohup, which the command would inherit")
			}
			cmd, out := startLongJob(t, "", 4<<20)
			check(t, cmd.Process.Signal(s))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
				t.Errorf("the command ended with %v", err)
			}
			expectUntouched(t, out)
		})
	}
}

func TestAHangUpUnderNohupIsIgnored(t *testing.T) {
	cmd, _ := startLongJob(t, "trap '' HUP", 32<<10)
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	check(t, cmd.Wait())
}

func TestAClosedStandardErrorLeavesNoTemporaryFile(t *testing.T) {
	r, w, err := os.Pipe()
	check(t, err)
	r.Close()
	defer w.Close()
	out := scratchPath(t, "out.npz")
	cmd := process(t, "", "factor", zerosFile(t, 1000), "--memory", "100K", "-o", out)
	cmd.Stderr = w
	check(t, cmd.Run())
	if entries, _ := os.ReadDir(filepath.Dir(out)); len(entries) != 1 || entries[0].Name() != "out.npz" {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWhatCannotFitIsRefusedWithItsSize(t *testing.T) {
	const market = "%%MatrixMarket matrix coordinate real general\n"
	dense := textFile(t, "dense.mtx", market+"20000 20000 1\n1 1 1\n")
	fitsOnce := textFile(t, "once.mtx", market+"9000 9000 1\n1 1 1\n")
	column := textFile(t, "column.txt", strings.Repeat("1\n", 30_000_000))
	wide := textFile(t, "wide.mtx", market+"2 9000 1\n1 1 1\n")
	for _, args := range [][]string{
		{"fit", wide, "--y", "1", "--json"}, {"fit", wide, "--y", "1", "--ridge", "1"},
		{"factor", dense}, {"factor", fitsOnce}, {"solve", fitsOnce, textFile(t, "b.mtx", market+"9000 1 0\n")},
		{"factor", column}, {"factor", textFile(t, "tall.mtx", market+"30000 1 0\n"), "--mode", "complete"},
		{"bench", "--shape", "200x1000x1000"}, {"sweep", "--shape", "200x1000x1000", "-o", scratchPath(t, "results.jsonl")},
	} {
		cmd := process(t, "ulimit -v 4000000", args...)
		text, _ := cmd.CombinedOutput()
		sizes := regexp.MustCompile(`too large: .* needs [\d.]+ .iB of memory, and there is [\d.]+ .iB`)
		if cmd.ProcessState.ExitCode() != exitFailed || !sizes.Match(text) {
			t.Errorf("%v: %v: %.300s", args, cmd.ProcessState, text)
		}
	}
	if text, err := process(t, "ulimit -v 4000000", "factor", zerosFile(t, 1000)).CombinedOutput(); err != nil {
		t.Errorf("a small job gave %v: %.300s", err, text)
	}
}

func TestAFileStreamsThroughLittleMemory(t *testing.T) {
	const fileKiB = 192 << 10
	cmd := process(t, "export QRLAB_TEST_AS='measured command'", "factor", zerosFile(t, fileKiB), "--memory", "8M", "--no-check", "-o", scratchPath(t, "out.npz"))
	text, err := cmd.Output()
	check(t, err)
	_, peak, _ := strings.Cut(string(text), "VmHWM:")
	var peakKiB int
	if _, err := fmt.Sscan(peak, &peakKiB); err != nil || peakKiB > fileKiB/2 {
		t.Errorf("a file of %d KiB took %d KiB of memory (%v)", fileKiB, peakKiB, err)
	}
}

func TestStandardInput(t *testing.T) {
	cmd := process(t, "", "factor", "-", "--mode", "r")
	cmd.Stdin = strings.NewReader("3 1\n4 2\n")
	if text, err := cmd.Output(); err != nil || !strings.Contains(string(text), "-2.2") {
		t.Errorf("%v: %s", err, text)
	}
}
