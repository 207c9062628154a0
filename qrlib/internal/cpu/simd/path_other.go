//go:build !amd64

package simd

func assemblyPaths() []Path { return nil }
