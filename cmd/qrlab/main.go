// Command qrlab factors batches of matrices, and checks, times and charts the
// library's algorithms. Run "qrlab help" for its commands.
//
// Results go to standard output, progress and warnings to standard error. The
// exit status is 0 when done, 1 for bad data or a failed check, 2 for bad usage
// and 130 after an interrupt.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	// The first signal cancels the work, so that unfinished files are removed.
	// A second one ends the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
