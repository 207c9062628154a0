package matio_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// scratch gives a path in a new folder, and a way to remove the folder.
func scratch(name string) (string, func()) {
	dir, err := os.MkdirTemp("", "matio")
	check(err)
	return filepath.Join(dir, name), func() { os.RemoveAll(dir) }
}

func ExampleRead() {
	path, remove := scratch("a.csv")
	defer remove()
	check(os.WriteFile(path, []byte("left;right\n3;1,5\n4;2\n"), 0o644))

	a, err := matio.Read[float32](path)
	check(err)
	fmt.Println(a.Shape, a.Data)
	// Output: 1×2×2 [3 1.5 4 2]
}

func ExampleReadColumns() {
	path, remove := scratch("trial.csv")
	defer remove()
	check(os.WriteFile(path, []byte("patient,age,dose,response\nA,31,1.5,7\nB,45,2,9\n"), 0o644))

	file, err := matio.Open(path)
	check(err)
	defer file.Close()
	x, err := matio.ReadColumns[float64](file, "dose", "age")
	check(err)
	fmt.Println(file.Columns(), x.Data)
	fmt.Println(file.Notes()[1])
	// Output:
	// [age dose response] [1.5 31 2 45]
	// took the first column for the labels of the rows
}

func ExampleReadRange() {
	path, remove := scratch("a.npy")
	defer remove()
	check(matio.Write(path, qrlib.NewBatch[float32](1000, 8, 4)))

	file, err := matio.Open(path)
	check(err)
	defer file.Close()
	fmt.Println(file.Type(), file.Dims())
	for first := 0; first < file.Shape().Batch; first += 600 {
		chunk, err := matio.ReadRange[float64](file, first, min(600, file.Shape().Batch-first))
		check(err)
		fmt.Println(chunk.Shape)
	}
	// Output:
	// float32 [1000 8 4]
	// 600×8×4
	// 400×8×4
}

func ExampleCreate() {
	path, remove := scratch("results.npz")
	defer remove()

	w, err := matio.Create(path,
		matio.Header{Name: "r", Type: "float32", Dims: []int{2, 2}},
		matio.Header{Name: "perm", Type: "int64", Dims: []int{2}})
	check(err)
	defer w.Discard()
	check(matio.Append(w, "r", []float32{-5, -2.2, 0, 0.4}))
	check(matio.Append(w, "perm", []int64{0, 1}))
	check(w.Commit())

	names, err := matio.Arrays(path)
	check(err)
	r, err := matio.Read[float32](path + ":r")
	check(err)
	fmt.Println(names, r.Data)
	// Output: [r perm] [-5 -2.2 0 0.4]
}
