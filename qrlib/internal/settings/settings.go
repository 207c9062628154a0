// Package settings holds the sum of a call's options, so that package
// experimental can make options that package qrlib does not export.
package settings

// Panel is a reader's own panel, in either form or both.
type Panel struct {
	// Func is the Go function for the CPU, as the CPU executor's type.
	Func any
	// Source is the CUDA source for a GPU.
	Source string
}

// WithPanel returns a qrlib.Option that edits the call's Panel. Package qrlib
// sets it.
var WithPanel func(edit func(*Panel)) any
