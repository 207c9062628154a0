// Command qrlab factors batches of matrices, and checks, times and charts the
// library's algorithms. Run "qrlab help" for its commands.
//
// Results go to standard output, progress and warnings to standard error. The
// exit status is 0 when done, 1 for bad data or a failed check, 2 for bad usage
// and 130 after an interrupt, SIGTERM or SIGHUP.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/qrlab/qrlab/internal/hostmem"
)

func main() {
	// Go's own pace would let garbage grow to the size of what is in use.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(hostmem.Limit() / 10 * 9)
	}
	os.Exit(run(untilSignal(), os.Args[1:], os.Stdout, os.Stderr))
}

// untilSignal ends at the first signal, so that work stops and unfinished files
// are removed. A second one ends the process at once.
func untilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a terminal that closes can send two
		stop()
	})
	return ctx
}
