//go:build !linux

package cuda

func keepingSignals(compile func() error) error { return compile() }
