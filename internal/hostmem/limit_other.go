//go:build !linux && !darwin

package hostmem

func systemLimit() int64 { return assumed }
