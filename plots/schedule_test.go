package plots

import (
	"fmt"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func describe(t *testing.T, target string, op qrlib.Operation, m, n, columns int) *qrlib.Schedule {
	t.Helper()
	s, err := qrlib.DescribeOperation[float32](target, op, qrlib.Shape{Batch: 8, M: m, N: n}, columns)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryOperationIsDrawnWithinItsMatrices(t *testing.T) {
	for _, target := range []string{"cpu", "h100"} {
		for _, op := range qrlib.Operations() {
			s := describe(t, target, op, 300, 200, 200)
			pictures := stepPictures(s, s.Shape)
			if len(pictures) == 0 {
				t.Errorf("%s on %s has no pictures", op, target)
			}
			for _, picture := range pictures {
				var number int
				var kind qrlib.StepKind
				if _, err := fmt.Sscan(picture.caption, &number, &kind); err != nil || s.Steps[number].Kind != kind {
					t.Errorf("%s on %s: %q is not a step of\n%v", op, target, picture.caption, s)
				}
				for _, matrix := range picture.matrices {
					for _, p := range matrix.patches {
						for corner := range slices.Chunk(p.corners, 2) {
							if corner[0] > matrix.shape.M || corner[1] > matrix.shape.N {
								t.Errorf("%s on %s: %s has %v outside %v", op, target, picture.caption, corner, matrix.shape)
							}
						}
					}
				}
			}
		}
	}
}

func TestATriangularSolveIsDrawnOnItsOwnRows(t *testing.T) {
	s := describe(t, "cpu", qrlib.OpSolveTriangular, 32, 32, 3)
	eliminate := stepPictures(s, s.Shape)[2] // rows 16:32 are taken out of rows 0:16
	r, x := eliminate.matrices[0], eliminate.matrices[1]
	if read := r.patches[len(r.patches)-1]; read.colour != sky || !slices.Equal(read.corners, []int{0, 16, 0, 32, 16, 32, 16, 16}) {
		t.Errorf("%s reads %v of R", eliminate.caption, read)
	}
	if x.shape.M != 32 || !slices.Equal(x.patches[0].corners, []int{0, 0, 0, 3, 16, 3, 16, 0}) {
		t.Errorf("%s writes %v of an X of %v", eliminate.caption, x.patches, x.shape)
	}
}

func TestASchedulesPictureNamesWhatItShows(t *testing.T) {
	wantTexts(t, Schedule(describe(t, "cpu", qrlib.OpQR, 60, 40, 40)), "Q", "R", "read now", "written now", "finished V")
	wantTexts(t, Schedule(describe(t, "cpu", qrlib.OpSolve, 60, 40, 3)), "X")
	product := texts(t, Schedule(describe(t, "cpu", qrlib.OpMultiply, 60, 40, 3)))
	if !slices.Contains(product, "A") || slices.Contains(product, "finished V") || slices.Contains(product, "factored now") {
		t.Errorf("a product is drawn with the words %q", product)
	}
}
