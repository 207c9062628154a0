package simd

func assemblyPaths() []Path { return nil }
