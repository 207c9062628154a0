//go:build !unix

package course

// Notebooks run only on Unix systems.
func takeTurn(bool) {}
