package matgen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

func ExampleGenerate() {
	shape := qrlib.Shape{Batch: 1, M: 2, N: 3}
	a, err := matgen.Generate[float32](shape, matgen.Spec{Family: matgen.Dense, Cond: 2, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", a.Data)
	// Output: [0.2941 -0.1079 -0.0053 -0.4395 0.0877 0.0046]
}

func ExampleFill() {
	buffer, err := qrlib.NewBuffer[float64](qrlib.CPU(), qrlib.Shape{Batch: 2, M: 2, N: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer buffer.Close()
	err = matgen.Fill(context.Background(), buffer, matgen.Spec{Family: matgen.Identity}, matgen.Spec{Family: matgen.Ones, Scale: 3})
	a, errDownload := buffer.Download()
	fmt.Println(a.Data, err, errDownload)
	// Output: [1 0 0 1 3 3 3 3] <nil> <nil>
}

func ExampleFamilies() {
	for _, family := range matgen.Families()[4:9] {
		fmt.Println(matgen.Spec{Family: family, Cond: 2})
	}
	// Output:
	// nearrank cond=2
	// clustered
	// band cond=2
	// nearcollinear cond=2
	// rowscale cond=4
}
