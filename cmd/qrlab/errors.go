package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1 // bad data or a failed check
	exitUsage       = 2
	exitInterrupted = 130 // as a shell reports SIGINT
)

// usageError is a fault in the command line that a running command found.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error that ends the program with exitUsage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// failure wraps whatever a running command returned.
type failure struct{ error }

func (e failure) Unwrap() error { return e.error }

func exitStatus(err error) int {
	if errors.As(err, new(usageError)) || errors.Is(err, qrlib.ErrOption) || !errors.As(err, new(failure)) {
		return exitUsage
	}
	return exitFailed
}

// message is the error's text without the library's own name.
func message(err error) string {
	return strings.TrimPrefix(strings.TrimSpace(err.Error()), "qrlib: ")
}

func oneLine(err error) string {
	return strings.Join(strings.Fields(message(err)), " ")
}
