package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

func TestAnInterruptLeavesTheEarlierFile(t *testing.T) {
	out := textFile(t, "out.npz", "earlier")
	cmd := process(t, "", "factor", zerosFile(t, 4<<20), "--memory", "1M", "-o", out)
	check(t, cmd.Start())
	// Both the output and the array that waits for its turn have begun.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if entries, _ := os.ReadDir(filepath.Dir(out)); len(entries) == 3 {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("no output was begun")
		}
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("the command ended with %v", err)
	}
	expectUntouched(t, out)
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
