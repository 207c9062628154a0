package matio

import (
	"archive/zip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// fuzzParser requires an error or a well-formed batch from any content.
func fuzzParser(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	c, err := configure([]Option{WithMemoryLimit(1 << 22)})
	must(f, err)
	f.Fuzz(func(t *testing.T, content []byte) {
		a, err := parse(gunzip(inMemory(content)), "", "", c)
		if err != nil {
			return
		}
		if batch, err := readRange[float32](&a, 0, a.shape().Batch, c); err == nil {
			must(t, batch.Validate())
		}
	})
}

func FuzzNPY(f *testing.F) {
	fuzzParser(f, npy("<f4", "(2, 2)", make([]byte, 16)), gzipped(npy("|b1", "(1,)", []byte{1})),
		npyFile(3, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1, 2L, 3)}", make([]byte, 24)))
}

func FuzzNPZ(f *testing.F) {
	member := string(npy("<f2", "(2, 2)", make([]byte, 8)))
	fuzzParser(f, zipFile(f, zip.Store, "a.npy", member), zipFile(f, zip.Deflate, "a.npy", member))
}

func FuzzSafetensors(f *testing.F) {
	fuzzParser(f, safetensorsFile(`{"a":{"dtype":"BF16","shape":[2,2],"data_offsets":[0,8]}}`, make([]byte, 8)))
}

func FuzzMarket(f *testing.F) {
	fuzzParser(f, []byte(banner+"coordinate real symmetric\n%\n2 2 2\n1 1 1.5\n2 1 1D0\n"), []byte(banner+"array real skew-symmetric\n2 2\n1\n"),
		[]byte("%%MatrixMarket vector coordinate pattern general\n2 1\n1\n"), []byte(banner+"array integer general\n1 2\n1\n2\n"))
}

func FuzzTable(f *testing.F) {
	fuzzParser(f, []byte("Title\na,b\n1,2.5\n\"3\",4 # c\nEnd"), []byte("sep=;\n;0;1\n0;1,5;1.234,5\n"),
		[]byte("x y\nr 1D0 nan\ns 2 3\n"), []byte("\xff\xfe1\x00\t\x002\x00"), []byte("#N/A|1\n####|2"))
}

// Whatever the options, a table gives an error or a matrix. Without any, a line
// that holds a number is a row, or there is a note of numbers set aside.
func FuzzTableDropsNothingInSilence(f *testing.F) {
	f.Add("Title\n,a,b\n0,1,2.5\n#1,3,4\nEnd", "a", uint8(0))
	f.Add("k x y\nr 1 2 # 3\ns NA 4\n", "2-3", uint8(7))
	f.Add("\"x\";y\n1,5;2\n;\n3;4\n", "1", uint8(26))
	f.Fuzz(func(t *testing.T, text, column string, choices uint8) {
		var options []Option
		for bit, option := range []Option{WithColumns(column), WithIndexColumn(column), WithComment(column), WithSkipRows(int(choices >> 6)), WithDecimal(','), WithDelimiter(' ')} {
			if choices>>bit&1 == 1 {
				options = append(options, option)
			}
		}
		c, err := configure(options)
		must(t, err)
		a, err := parseTable(newLineReader(strings.NewReader(text), c), c)
		if err != nil {
			return
		}
		if a.dims[0] == 0 || product(a.dims) != a.values.count || (a.names != nil && len(a.names) != a.dims[1]) {
			t.Fatalf("%q gave %d values as %v, named %q", text, a.values.count, a.dims, a.names)
		}
		lines := count(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), holdsNumber)
		if options == nil && lines > a.dims[0] && utf8.ValidString(text) && !slices.ContainsFunc(a.notes, func(n note) bool { return !n.wordsOnly }) {
			t.Errorf("%q gave %d rows and no note", text, a.dims[0])
		}
	})
}

// A table of numbers may be refused as ambiguous, but never read as other numbers.
func FuzzTableIsNotMisread(f *testing.F) {
	f.Add([]byte{1, 2, 3, 4, 5, 6}, uint8(2), uint8(0), uint8(0))
	f.Add([]byte{9, 200, 31, 8, 0, 77}, uint8(1), uint8(1), uint8(3))
	f.Fuzz(func(t *testing.T, numbers []byte, width, style, scale uint8) {
		n, delimiter := 2+int(width%4), string(delimiters[int(style)%len(delimiters)])
		var text strings.Builder
		var want []float64
		for i, b := range numbers[:len(numbers)/n*n] {
			want = append(want, float64(int8(b))/float64(int(1)<<(scale%5)))
			cell := strconv.FormatFloat(want[i], 'f', -1, 64)
			if style >= 128 && delimiter != "," {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			if text.WriteString(cell); (i+1)%n == 0 {
				text.WriteString("\n")
			} else {
				text.WriteString(delimiter)
			}
		}
		got, _, err := readText(text.String())
		if err == nil && (!slices.Equal(got.Data, want) || got.N != n) {
			t.Errorf("%q was read as %v %v", text.String(), got.Shape, got.Data)
		}
	})
}
