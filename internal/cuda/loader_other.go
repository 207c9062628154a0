//go:build !linux

package cuda

import "errors"

// Load refuses every library on these systems, so nothing below is reached.

func openLibrary(string) (uintptr, error) { return 0, errors.ErrUnsupported }

func findSymbol(uintptr, string) (uintptr, error) { return 0, errors.ErrUnsupported }

func callSymbol(uintptr, []uintptr) int32 { return -1 }

func callForText(uintptr, uintptr) string { return "" }
