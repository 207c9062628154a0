package simd

import "golang.org/x/sys/cpu"

func assemblyPaths() []Path {
	var paths []Path
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
			paths = append(paths, avx512())
		}
		paths = append(paths, avx2())
	}
	return paths
}

func avx512() Path {
	return Path{"avx512", &Kernels[float32]{
		Lanes:  16,
		Strips: []Strip[float32]{strip1AVX512Float32, strip2AVX512Float32, strip3AVX512Float32},
		Copy:   copyAVX512Float32, Transpose: transposeAVX512Float32, Peaks: peaksAVX512Float32, Scale: scaleAVX512Float32,
		Prefetch: prefetchAVX512Float32, Sweep: sweepAVX512Float32, Interleaved: interleavedAVX512Float32, Round: roundAVX512Float32, Split: splitAVX512Float32,
		Gather: gatherAVX512Float32, Reflect: reflectAVX512Float32, Scatter: scatterAVX512Float32,
		Dot: dotAVX512Float32, AddMultiple: addMultipleAVX512Float32, ReflectEach: reflectEachAVX512Float32,
	}, &Kernels[float64]{
		Lanes:  8,
		Strips: []Strip[float64]{strip1AVX512Float64, strip2AVX512Float64, strip3AVX512Float64},
		Copy:   copyAVX512Float64, Transpose: transposeAVX512Float64, Peaks: peaksAVX512Float64, Scale: scaleAVX512Float64,
		Prefetch: prefetchAVX512Float64, Sweep: sweepAVX512Float64, Interleaved: interleavedAVX512Float64,
		Gather: gatherAVX512Float64, Reflect: reflectAVX512Float64, Scatter: scatterAVX512Float64,
		Dot: dotAVX512Float64, AddMultiple: addMultipleAVX512Float64, ReflectEach: reflectEachAVX512Float64,
	}}
}

func avx2() Path {
	return Path{"avx2", &Kernels[float32]{
		Lanes:  8,
		Strips: []Strip[float32]{strip1AVX2Float32, strip2AVX2Float32, strip3AVX2Float32},
		Copy:   copyAVX2Float32, Transpose: transposeAVX2Float32, Peaks: peaksAVX2Float32, Scale: scaleAVX2Float32,
		Prefetch: prefetchAVX2Float32, Sweep: sweepAVX2Float32, Interleaved: interleavedAVX2Float32, Round: roundAVX2Float32, Split: splitAVX2Float32,
		Gather: gatherAVX2Float32, Reflect: reflectAVX2Float32, Scatter: scatterAVX2Float32,
		Dot: dotAVX2Float32, AddMultiple: addMultipleAVX2Float32, ReflectEach: reflectEachAVX2Float32,
	}, &Kernels[float64]{
		Lanes:  4,
		Strips: []Strip[float64]{strip1AVX2Float64, strip2AVX2Float64, strip3AVX2Float64},
		Copy:   copyAVX2Float64, Transpose: transposeAVX2Float64, Peaks: peaksAVX2Float64, Scale: scaleAVX2Float64,
		Prefetch: prefetchAVX2Float64, Sweep: sweepAVX2Float64, Interleaved: interleavedAVX2Float64,
		Gather: gatherAVX2Float64, Reflect: reflectAVX2Float64, Scatter: scatterAVX2Float64,
		Dot: dotAVX2Float64, AddMultiple: addMultipleAVX2Float64, ReflectEach: reflectEachAVX2Float64,
	}}
}
