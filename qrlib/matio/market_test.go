package matio

import "testing"

const banner = "%%MatrixMarket matrix "

func TestMarketFlavours(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		dims []int
		want []float64
	}{
		"array":           {banner + "array real general\n2 3\n1\n4\n2\n5\n3\n6\n", []int{2, 3}, []float64{1, 2, 3, 4, 5, 6}},
		"symmetric array": {banner + "array double symmetric\n2 2\n1\n2\n3", []int{2, 2}, []float64{1, 2, 2, 3}},
		"skew array":      {banner + "array integer skew-symmetric\n3 3\n1\n2\n3\n", []int{3, 3}, []float64{0, -1, -2, 1, 0, -3, 2, 3, 0}},
		"pattern":         {banner + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", []int{2, 2}, []float64{0, 1, 1, 1}},
		"upper triangle":  {banner + "coordinate real hermitian\n2 2 1\n1 2 5\n", []int{2, 2}, []float64{0, 5, 5, 0}},
		"skew":            {banner + "coordinate real skew-symmetric\n2 2 1\n2 1 5\n", []int{2, 2}, []float64{0, -5, 5, 0}},
		"repeated":        {banner + "coordinate real general\n1 1 2\n1 1 5\n1 1 2\n", []int{1, 1}, []float64{7}},
		"untidy":          {"\ufeff%MATRIXMARKET Matrix Coordinate Real General\r\n%\r\n\r\n 1\t2  1\r\n% late\r\n1 2 1.5D+01\r\n\r\n", []int{1, 2}, []float64{0, 15}},
		"no entries":      {banner + "coordinate real general\n1 2 0\n", []int{1, 2}, []float64{0, 0}},
		"no rows":         {banner + "array real general\n0 3\n", []int{0, 3}, nil},
		"vector":          {"%%MatrixMarket vector coordinate real general\n3 1\n2 7\n", []int{3}, []float64{0, 7, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, save(t, "a.mtx", c.text), c.dims, c.want)
			expect(t, save(t, "a.mtx.gz", gzipped([]byte(c.text))), c.dims, c.want)
		})
	}
}

func TestBadMarketFiles(t *testing.T) {
	const general = banner + "coordinate real general\n"
	for text, causes := range map[string][]string{
		"2 2 1\n1 1 5\n": {"not a Matrix Market file"},
		banner + "coordinate complex general\n1 1 1\n1 1 1 2\n":     {"line 1", "complex"},
		banner + "coordinate real\n":                                {"line 1", "banner"},
		banner + "sparse real general\n":                            {"line 1", `"sparse"`},
		banner + "array pattern general\n1 1\n":                     {"line 1", "coordinate"},
		banner + "array real general\n2 2\n1\n2\n3\n":               {"truncated", "4 entries"},
		banner + "array real general\n1 1\n1,5\n":                   {"line 3", "not a number"},
		banner + "array real symmetric\n2 3\n":                      {"line 2", "square"},
		banner + "coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n": {"line 4", "both"},
		banner + "coordinate real skew-symmetric\n2 2 1\n1 1 5\n":   {"line 3", "diagonal"},
		general:              {"truncated"},
		general + "2 2\n":    {"line 2", "entries"},
		general + "2 -2 0\n": {"line 2"},
		general + "2000000000 2000000000 1\n1 1 1\n": {"line 2", "memory"},
		general + "2 2 999999999999\n1 1 1\n":        {"truncated"},
		general + "2 2 1\n1 1 1\n2 2 1\n":            {"line 4", "more entries"},
		general + "2 2 1\n0 1 1\n":                   {"line 3", "start at 1"},
		general + "2 2 1\n1 3 1\n":                   {"line 3", "outside"},
		general + "2 2 1\n1 1\n":                     {"line 3", "a value"},
		general + "2 2 1\n1 1 1e999\n":               {"line 3", "too large"},
	} {
		t.Run(causes[len(causes)-1], func(t *testing.T) { expectRefusal(t, save(t, "a.mtx", text), causes...) })
	}
}
