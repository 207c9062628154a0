package main

import (
	"strings"
	"testing"
)

// outcome is what one command line printed and returned.
type outcome struct {
	status         int
	stdout, stderr string
}

// execute runs a command line in this process.
func execute(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// succeed runs a command line that must exit with status 0.
func succeed(t *testing.T, args ...string) outcome {
	t.Helper()
	got := execute(t, args...)
	if got.status != exitDone {
		t.Fatalf("qrlab %s: status %d: %s", strings.Join(args, " "), got.status, got.stderr)
	}
	return got
}

// refuse runs a command line that must exit with the status, print nothing on
// standard output, and end standard error with a line that mentions cause.
func refuse(t *testing.T, status int, cause string, args ...string) {
	t.Helper()
	got := execute(t, args...)
	lines := strings.Split(strings.TrimSpace(got.stderr), "\n")
	last := lines[len(lines)-1]
	if got.status != status || got.stdout != "" || !strings.HasPrefix(last, "qrlab: ") || !strings.Contains(last, cause) {
		t.Errorf("qrlab %s = %+v, want status %d and a line about %q", strings.Join(args, " "), got, status, cause)
	}
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	refuse(t, exitUsage, `unknown command "fly"`, "fly")
	refuse(t, exitUsage, "unknown flag: --fly", "--fly")
	refuse(t, exitUsage, `unknown command "csh"`, "completion", "csh")
}

func TestVersionAndCompletion(t *testing.T) {
	if got := succeed(t, "--version").stdout; !strings.HasPrefix(got, "qrlab version ") {
		t.Errorf("--version printed %q", got)
	}
	if got := succeed(t, "completion", "bash").stdout; !strings.Contains(got, "__start_qrlab") {
		t.Errorf("completion printed %q", got)
	}
}
