package main

import (
	"math"
	"slices"
	"testing"
)

// The values in this file were computed with NumPy and SciPy.

func TestPublicMarketFiles(t *testing.T) {
	for _, c := range []struct {
		name       string
		m, n, rank int
		frobenius  float64
	}{
		{"Ragusa16.mtx", 24, 24, 18, 15.3948043},
		{"array_skew-symmetric.mtx", 3, 3, 2, 83.7735042},
		{"ash219.mtx", 219, 85, 85, 20.9284495},
		{"bcspwr01.mtx", 39, 39, 39, 11.4455231},
		{"full_symmetric.mtx", 4, 4, 4, 75.6048125},
		{"illc1033.mtx", 1033, 320, 320, 17.8885438},
		{"illc1033.mtx.gz", 1033, 320, 320, 17.8885438},
		{"lp_share1b.mtx", 117, 253, 117, 6386.69804},
		{"west0067.mtx", 67, 67, 67, 13.121669},
	} {
		t.Run(c.name, func(t *testing.T) {
			input, out := publicFile(t, "mtx/"+c.name), scratchPath(t, "out.npz")
			s := decodeOutput[factorSummary](t, "factor", input, "--mode", "r", "--pivot", "-o", out)
			norm := euclidean(load(t, out+":r").data)
			if s.M != c.m || s.N != c.n || *s.Rank != c.rank || math.Abs(norm/c.frobenius-1) > 1e-8 {
				t.Errorf("%d×%d, rank %d, ‖R‖ = %.9g; want %+v", s.M, s.N, *s.Rank, norm, c)
			}
			if s := decodeOutput[factorSummary](t, "factor", input, "--dtype", "float32"); s.Residual > 1e-5 || s.ColumnResidual > 1e-5 {
				t.Errorf("in float32 the residuals are %g and %g", s.Residual, s.ColumnResidual)
			}
		})
	}
}

func TestPublicArrays(t *testing.T) {
	for _, c := range []struct {
		name, dtype string
		dims        []int
		known       map[int]float64 // elements by their position in C's order
	}{
		{"npy/4x4x4x4x4-float32.npy", "float32", []int{4, 4, 4, 4, 4}, map[int]float64{1: 105}},
		{"npy/65x65-float16.npy", "float32", []int{65, 65}, map[int]float64{1: 178}},
		{"npy/carex_6_data.npz:A", "float64", []int{30, 30}, nil},
		{"npy/carex_6_data.npz:B", "float64", []int{30, 3}, nil},
		{"npy/carex_6_data.npz:Q", "float64", []int{30, 30}, nil},
		{"npy/carex_6_data.npz:R", "float64", []int{3, 3}, nil},
		{"npy/compressed.npz:ints", "float64", []int{4}, nil},
		{"npy/compressed.npz:floats", "float64", []int{2, 1}, nil},
		{"npy/data_float32_2x3_corder.npy", "float32", []int{2, 3}, map[int]float64{0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}},
		{"npy/data_float32_2x3_forder.npy", "float32", []int{2, 3}, map[int]float64{0: 0, 1: 2, 2: 4, 3: 1, 4: 3, 5: 5}},
		{"npy/data_int64_2x3_forder.npy", "float64", []int{2, 3}, map[int]float64{0: 0, 1: 2, 2: 4, 3: 1, 4: 3, 5: 5}},
		{"npy/example_f64_big_endian_fortran.npy", "float64", []int{2, 3, 4}, map[int]float64{1: 1}},
		{"npy/example_f64_little_endian_standard.npy", "float64", []int{2, 3, 4}, map[int]float64{1: 1}},
		{"npy/win64python2.npy", "float64", []int{2}, map[int]float64{0: 1, 1: 1}},
		{"safetensors/model.safetensors:weight1", "float64", []int{8, 8}, nil},
		{"safetensors/model.safetensors:weight2", "float64", []int{16, 16}, nil},
		{"safetensors/tensor-3d-float32.safetensors", "float32", []int{2, 2, 3}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			input := publicFile(t, c.name)
			data := load(t, input).data
			for position, want := range c.known {
				if data[position] != want {
					t.Errorf("element %d is %v, want %v", position, data[position], want)
				}
			}
			if s := decodeOutput[factorSummary](t, "factor", input); s.Dtype != c.dtype || !slices.Equal(s.Shape, c.dims) || s.Residual > 1e-5 {
				t.Errorf("%s %v with residual %g, want %s %v", s.Dtype, s.Shape, s.Residual, c.dtype, c.dims)
			}
		})
	}
}

func TestPublicFilesThatAreRefused(t *testing.T) {
	for name, cause := range map[string]string{
		"mtx/matrix_coordinate_complex_hermitian.mtx": "complex numbers",
		"mtx/skew_fp64.mtx":                           "Inf in matrix 0",
		"npy/10-complex64.npy":                        "complex numbers",
		"npy/data_float64_scalar_corder.npy":          "is a scalar",
		"npy/carex_6_data.npz":                        "holds 4 arrays",
		"safetensors/model.safetensors":               "weight1, weight2",
	} {
		refuse(t, exitFailed, cause, "factor", publicFile(t, name))
	}
}

// NIST's files are tables under sixty lines of prose and other numbers.
func TestPublicTables(t *testing.T) {
	for name, dims := range map[string][]int{
		"Filip": {82, 2}, "Longley": {16, 7}, "NoInt1": {11, 2}, "Norris": {36, 2}, "Pontius": {40, 2}, "Wampler1": {21, 2}, "Wampler3": {21, 2},
	} {
		input := publicFile(t, "nist/"+name+".dat")
		for _, flags := range [][]string{nil, {"--skip-rows", "60"}} {
			if got := decodeOutput[[]arrayInfo](t, append([]string{"info", input}, flags...)...); !slices.Equal(got[0].Shape, dims) {
				t.Errorf("%s %v is %v, want %v", name, flags, got[0].Shape, dims)
			}
		}
	}
}
