package matio

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestEveryElementTypeInBothByteOrders(t *testing.T) {
	for code, c := range map[string]struct {
		stored any
		want   []float64
	}{
		"f8": {[]float64{0.1, -1e300}, []float64{0.1, -1e300}},
		"f4": {[]float32{0.5, -0x1p-149}, []float64{0.5, -0x1p-149}},
		"f2": {[]uint16{0xc200, 0x0001, 0x7bff, 0xfc00}, []float64{-3, 0x1p-24, 65504, math.Inf(-1)}},
		"i1": {[]int8{-128, 127}, []float64{-128, 127}},
		"i2": {[]int16{-300, 2}, []float64{-300, 2}},
		"i4": {[]int32{-70000, 2}, []float64{-70000, 2}},
		"i8": {[]int64{-1 << 40, 2}, []float64{-1 << 40, 2}},
		"u1": {[]uint8{255, 2}, []float64{255, 2}},
		"u2": {[]uint16{65535, 2}, []float64{65535, 2}},
		"u4": {[]uint32{1 << 31, 2}, []float64{1 << 31, 2}},
		"u8": {[]uint64{1 << 63, 2}, []float64{1 << 63, 2}},
		"b1": {[]uint8{0, 1}, []float64{0, 1}},
	} {
		for mark, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
			t.Run(mark+code, func(t *testing.T) {
				dims := []int{len(c.want)}
				expect(t, save(t, "a.npy", npy(mark+code, formatDims(dims), encode(order, c.stored))), dims, c.want)
			})
		}
	}
}

func TestHeadersOfOtherWriters(t *testing.T) {
	data := []float64{1, 2}
	for version, dictionary := range []string{
		`{'descr': '<f8', 'fortran_order': False, 'shape': (1L, 2L), }`,
		`{"shape":(1,2),"fortran_order":False,"descr":"<f8"}`,
		"{ 'fortran_order' : True , 'descr' : '=f8' , 'shape' : ( 1 , 2 , ) }" + strings.Repeat(" ", 70000) + "\n",
	} {
		file := npyFile(byte(version+1), dictionary, little(data))
		expect(t, save(t, "a.npy", file), []int{1, 2}, data)
		expect(t, save(t, "unnamed", gzipped(file)), []int{1, 2}, data)
	}
}

func TestEmptyArrays(t *testing.T) {
	for _, dims := range [][]int{{0}, {0, 3}, {3, 0}, {0, 2, 2}, {2, 0, 4, 4}, {5, 0, 0}} {
		expect(t, save(t, "a.npy", npy("<f4", formatDims(dims), nil)), dims, nil)
	}
}

// Each element holds its position in C's order, so any range is easy to check.
func TestRangesInBothOrders(t *testing.T) {
	for _, dims := range [][]int{{3, 2}, {7, 2, 3}, {2, 3, 4, 2, 5}, {5, 40, 130, 3}} {
		for _, order := range []string{"False", "True"} {
			stored := make([]float32, product(dims))
			layout := array{dims: dims, fortran: order == "True"}
			for position := range stored {
				for k, i := range layout.indexOf(position) {
					stored[position] = stored[position]*float32(dims[k]) + float32(i)
				}
			}
			file := npyFile(1, fmt.Sprintf("{'descr': '<f4', 'fortran_order': %s, 'shape': %s}", order, formatDims(dims)), little(stored))
			for _, content := range [][]byte{file, gzipped(file), zipFile(t, zip.Store, "a.npy", string(file))} {
				checkRanges(t, save(t, "a", content))
			}
		}
	}
}

func checkRanges(t *testing.T, path string) {
	f, err := Open(path)
	must(t, err)
	defer f.Close()
	shape := f.Shape()
	for _, r := range [][2]int{{shape.Batch / 3, shape.Batch / 2}, {0, shape.Batch}, {shape.Batch - 1, 1}, {shape.Batch, 0}} {
		got, err := ReadRange[float32](f, r[0], r[1])
		must(t, err)
		for i, x := range got.Data {
			if want := float32(r[0]*shape.M*shape.N + i); x != want {
				t.Fatalf("%v, range %v: element %d is %v, want %v", f.Dims(), r, i, x, want)
			}
		}
	}
	if _, err := ReadRange[float32](f, 1, shape.Batch); err == nil {
		t.Error("read past the last matrix")
	}
}

// zipFile builds an archive from names and contents in turn.
func zipFile(t testing.TB, method uint16, members ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: member[0], Method: method})
		must(t, err)
		_, err = w.Write([]byte(member[1]))
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func TestNamedArrays(t *testing.T) {
	first, second := string(npy("<i1", "(1, 2)", []byte{1, 2})), string(npy("<i1", "(1, 1)", []byte{3}))
	tensors := `{"__metadata__":{"by":"us"},"x":{"dtype":"BF16","shape":[1,2],"data_offsets":[0,4]},"w:0":{"dtype":"F16","shape":[1,1],"data_offsets":[4,6]}}`
	for name, content := range map[string][]byte{
		"a:b.npz":       zipFile(t, zip.Deflate, "x.npy", first, "w:0.npy", second),
		"a.npz.gz":      gzipped(zipFile(t, zip.Store, "x.npy", first, "w:0.npy", second)),
		"a.safetensors": safetensorsFile(tensors, little([]uint16{0x3f80, 0x4000, 0x4200})),
	} {
		path := save(t, name, content)
		expect(t, path+":x", []int{1, 2}, []float64{1, 2})
		expect(t, path+":w:0", []int{1, 1}, []float64{3})
		expectRefusal(t, path, "FILE:name", "x, w:0")
		expectRefusal(t, path+":y", `no array is named "y"`, "x, w:0")
		if names, err := Arrays(path); err != nil || !slices.Equal(names, []string{"x", "w:0"}) {
			t.Errorf("Arrays(%s) = %v, %v", name, names, err)
		}
	}
	expect(t, save(t, "only.npz", zipFile(t, zip.Store, "x.npy", first)), []int{1, 2}, []float64{1, 2})
	expectRefusal(t, save(t, "a.npy", first)+":x", "named arrays")
}

func TestBadBinaryFiles(t *testing.T) {
	good := npy("<f8", "(1, 2)", little([]float64{1, 2}))
	flipped := bytes.Replace(zipFile(t, zip.Store, "a.npy", string(good)), little(2.0), little(3.0), 1)
	badSum := gzipped(good)
	badSum[len(badSum)-5]++
	tensor := func(fields string) []byte { return safetensorsFile(`{"a":{`+fields+`}}`, make([]byte, 8)) }
	for i, c := range []struct {
		content []byte
		cause   string
	}{
		{nil, "empty"},
		{[]byte("\x89HDF\r\n\x1a\n\x00\x00"), "unknown binary format"},
		{npy("<c8", "(1, 1)", make([]byte, 8)), "complex"},
		{npy("<f8", "()", make([]byte, 8)), "scalar"},
		{npy("|O", "(1, 1)", nil), "pickled"},
		{npy("<U3", "(1, 1)", nil), "not supported"},
		{npy("|V2", "(1, 1)", nil), "bfloat16"},
		{npyFile(1, "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,)}", nil), "structured"},
		{npyFile(1, "{'descr': '<f4', 'shape': (1,)}", nil), "damaged"},
		{npyFile(4, "{}", nil), "version 4"},
		{npy("<f8", "(-1, 2)", nil), "negative"},
		{npy("<f8", "(1,,2)", nil), "not a number"},
		{npy("<f8", "(100000, 100000)", nil), "truncated"},
		{npy("<f8", "(4294967296, 4294967296)", nil), "too large"},
		{npy("<f8", "(1000000000000, 0, 3)", nil), "too large"},
		{gzipped(npy("<f8", "(100000, 100000)", nil)), "truncated"},
		{zipFile(t, zip.Deflate, "a.npy", string(npy("<f8", "(20000, 20000)", nil))), "truncated"},
		{[]byte(npyMagic + "\x02\x00\xff\xff\xff\xff"), "header claims"},
		{flipped, "checksum"},
		{badSum, "checksum"},
		{zipFile(t, zip.Store), "no arrays"},
		{zipFile(t, zip.Store, "xl/workbook.xml", ""), "CSV"},
		{zipFile(t, zip.Store, "a.npy", "some other text"), "not a NumPy array"},
		{append(little(uint64(1<<40)), '{'), "header claims"},
		{safetensorsFile(`{"a":`, nil), "damaged"},
		{tensor(`"dtype":"F32","shape":[2,2],"data_offsets":[0,16]`), "truncated"},
		{tensor(`"dtype":"F32","shape":[1,1],"data_offsets":[0,8]`), "offsets"},
		{tensor(`"dtype":"F32","shape":[1,1],"data_offsets":[-4,0]`), "outside"},
		{tensor(`"dtype":"C64","shape":[1,1],"data_offsets":[0,8]`), "complex"},
		{tensor(`"dtype":"F8_E4M3","shape":[1,1],"data_offsets":[0,1]`), "not supported"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			path := save(t, "a", c.content)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			expectRefusal(t, path, c.cause)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
				t.Errorf("the refusal allocated %d bytes", used)
			}
		})
	}
	expectRefusal(t, t.TempDir(), "folder")
	expectRefusal(t, save(t, "a.npy", "1 2\n3 4\n"), "not a NumPy .npy file")
	expectRefusal(t, save(t, "a.npy", "version https://git-lfs.github.com/spec/v1\n"), "Git LFS")
}

func TestEveryTruncationIsRefused(t *testing.T) {
	good := npy("<f8", "(1, 2)", little([]float64{1, 2}))
	for name, content := range map[string][]byte{
		"a.npy":         good,
		"a.npy.gz":      gzipped(good),
		"a.csv.gz":      gzipped([]byte("1,2\n3,4\n")),
		"a.npz":         zipFile(t, zip.Deflate, "a.npy", string(good)),
		"a.safetensors": safetensorsFile(`{"a":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}}`, make([]byte, 8)),
	} {
		path := save(t, name, content)
		for size := len(content) - 1; size >= 0; size-- {
			must(t, os.Truncate(path, int64(size)))
			if _, err := Read[float64](path); err == nil {
				t.Errorf("%s was read with %d of its %d bytes", name, size, len(content))
			}
		}
	}
}

func TestFloat32CannotHoldEverything(t *testing.T) {
	_, err := Read[float32](save(t, "a.npy", npy("<f8", "(2, 2)", little([]float64{1, 2, 1e300, 4}))))
	if err == nil || !strings.Contains(err.Error(), "(1, 0) is too large for float32") {
		t.Errorf("overflow gave %v", err)
	}
	f, err := Open(save(t, "a.txt", "1 1e-60"))
	must(t, err)
	defer f.Close()
	if _, err := ReadRange[float32](f, 0, 1); err != nil || len(f.Notes()) != 1 {
		t.Errorf("underflow gave %v and the notes %q", err, f.Notes())
	}
}

func TestAFileLargerThanMemoryIsReadInRanges(t *testing.T) {
	f, err := Open(save(t, "a.npy", npy("<f4", "(100, 4, 4)", make([]byte, 6400))), WithMemoryLimit(1000))
	must(t, err)
	defer f.Close()
	if _, err := ReadRange[float32](f, 0, 100); err == nil || !strings.Contains(err.Error(), "memory") {
		t.Errorf("the whole gave %v", err)
	}
	_, err = ReadRange[float32](f, 90, 10)
	must(t, err)
}
