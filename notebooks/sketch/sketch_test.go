package sketch

import "testing"

func TestCostsOfAStride(t *testing.T) {
	for _, c := range []struct{ stride, sectors, turns int }{{0, 1, 1}, {1, 4, 1}, {2, 8, 2}, {8, 32, 8}, {32, 32, 32}, {33, 32, 1}} {
		var a Access
		for lane := range warp {
			a.Indices = append(a.Indices, float32(lane*c.stride))
		}
		if a.Sectors() != c.sectors || a.Turns() != c.turns {
			t.Errorf("%+v: got %d sectors and %d turns", c, a.Sectors(), a.Turns())
		}
	}
}
