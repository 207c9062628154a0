package plain

import "golang.org/x/sys/cpu"

var haveTile = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// addTile computes C += alpha·A·B for a 4×8 tile of C and at least one term.
// Strides count entries.
//
//go:noescape
func addTile(c *float64, cRow int, alpha float64, a *float64, aRow, aCol int, b *float64, bRow, terms int)
