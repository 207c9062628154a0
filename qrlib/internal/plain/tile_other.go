//go:build !amd64

package plain

const haveTile = false

func addTile(*float64, int, float64, *float64, int, int, *float64, int, int) {}
