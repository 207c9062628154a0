// Package lab serves any GoNB notebook: it turns an error into a plain message,
// and keeps a value from cell to cell.
package lab

import (
	"fmt"
	"os"
)

// Must returns the value of a call that succeeded. After one that failed, it
// ends the cell with the error's message.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check ends the cell with the error's message, unless the error is nil.
func Check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
