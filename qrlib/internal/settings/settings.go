// Package settings holds the options that package qrlib takes but does not
// export, for package experimental and for tests.
package settings

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// Settings are the hidden options of a call.
type Settings struct {
	// PanelFunc is a reader's own panel for the CPU, as a cpu.PanelFunc.
	PanelFunc any
	// PanelSource is a reader's own panel for a GPU.
	PanelSource string
	// Path is the CPU's instruction set, one of cpu.Paths.
	Path string
	// OnFallback hears of each Cholesky panel on the CPU whose guard trips.
	OnFallback func(matrix int, columns schedule.Range)
}

// Option returns a qrlib.Option that edits a call's Settings. Package qrlib sets it.
var Option func(edit func(*Settings)) any
