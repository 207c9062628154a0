package peak

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestAVX2DoesWhatItCounts(t *testing.T) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		t.Skip("this processor lacks AVX2 or FMA")
	}
	requireLanes(t, assembly[float32](avx2Float32, avx2Float64), 8)
	requireLanes(t, assembly[float64](avx2Float32, avx2Float64), 4)
}

func TestAVX512DoesWhatItCounts(t *testing.T) {
	if !cpu.X86.HasAVX512F {
		t.Skip("this processor lacks AVX-512")
	}
	requireLanes(t, vectorLoop[float32], 16)
	requireLanes(t, vectorLoop[float64], 8)
}
