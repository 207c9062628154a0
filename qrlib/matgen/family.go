// Package matgen makes seeded test matrices, from the benign to the hostile.
//
// Each entry is a function of the seed, the matrix's index and the entry's
// place. So a matrix does not depend on the size of its batch or on the number
// of threads, and a GPU makes the same ones as the host, up to rounding.
package matgen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// Family names a kind of matrix. Below, G has independent N(0,1) entries, ε is
// the element type's, and a graded family has column j multiplied by
// 10^(−cond·j/(n−1)).
type Family string

// The families.
const (
	// Dense is G, graded.
	Dense Family = "dense"
	// Upper is G's upper triangle plus a diagonal that falls evenly from 1 to
	// 0.25, graded.
	Upper Family = "upper"
	// Diagonal has random signs, and magnitudes that fall geometrically from 1
	// to 10^−max(cond, 2).
	Diagonal Family = "diagonal"
	// RankDef is G with the last quarter of its columns zero, graded.
	RankDef Family = "rankdef"
	// NearRank is G whose last quarter of columns is its first quarter plus
	// 1e-5 times noise, graded.
	NearRank Family = "nearrank"
	// Clustered is G with the second half of its columns times 4ε, but the four
	// around the middle times √ε.
	Clustered Family = "clustered"
	// Band is G within max(2, min(32, n/32)) of the diagonal, plus a diagonal
	// that falls evenly from 1 to 0.5, graded.
	Band Family = "band"
	// NearCollinear has every column one random vector plus 1e-4 times noise,
	// graded.
	NearCollinear Family = "nearcollinear"
	// RowScale is G with rows that fall geometrically from 1 to 10^−max(cond, 4).
	RowScale Family = "rowscale"
	// Mixed draws each matrix: Dense half the time, and otherwise RankDef,
	// NearRank, Clustered, Band, RowScale or NearCollinear.
	Mixed Family = "mixed"
	// Zero is all zeros.
	Zero Family = "zero"
	// Identity has ones on the diagonal.
	Identity Family = "identity"
	// Ones is all ones.
	Ones Family = "ones"
	// RandSVD has singular values that fall geometrically from 1 to 10^−cond.
	// Its singular vectors are cosine bases with random orders and signs.
	RandSVD Family = "randsvd"
	// Hilbert has 1/(i+j+1) in row i and column j.
	Hilbert Family = "hilbert"
	// Kahan is Kahan's upper triangular matrix for θ = 1.2.
	Kahan Family = "kahan"
	// Vandermonde has xᵢʲ, for nodes evenly spaced in [−1, 1].
	Vandermonde Family = "vandermonde"
	// Gram is G·Gᵀ of rank max(1, n/4), like an optimizer's statistics.
	Gram Family = "gram"
	// Repeated has G's columns in equal pairs, and starts over half way.
	Repeated Family = "repeated"
	// LowerOnes has ones on and under the diagonal: the matrix of running sums.
	LowerOnes Family = "lowerones"
	// MinIJ has min(i, j) + 1 in row i and column j: the covariance of a random walk.
	MinIJ Family = "minij"
	// SecondDifference has 2 on the diagonal, and −1 beside it.
	SecondDifference Family = "seconddifference"
	// Collinear has every column one random vector plus 1e-5 times noise: a
	// tenth of the noise of NearCollinear, and not graded.
	Collinear Family = "collinear"
	// LowRank is the product of Gaussian factors of m×8 and 8×n, so of rank 8 at most.
	LowRank Family = "lowrank"
	// Kernel has exp(−50·(xᵢ − yⱼ)²), for x and y evenly spaced in [−1, 1].
	Kernel Family = "kernel"
	// OneRepeated is Repeated in the first matrix of a batch, and G in all others.
	OneRepeated Family = "onerepeated"
)

// families is in the order of the enumeration in cuda/checking/generate.cu.
var families = []Family{
	Dense, Upper, Diagonal, RankDef, NearRank, Clustered, Band, NearCollinear, RowScale, Mixed,
	Zero, Identity, Ones, RandSVD, Hilbert, Kahan, Vandermonde, Gram, Repeated, LowerOnes, MinIJ, SecondDifference,
	Collinear, LowRank, Kernel, OneRepeated,
}

// Families lists every family.
func Families() []Family { return slices.Clone(families) }

func (f Family) graded() bool {
	return slices.Contains([]Family{Dense, Upper, RankDef, NearRank, Band, NearCollinear}, f)
}

// isProduct reports whether the family is made as a product of two factors.
func (f Family) isProduct() bool { return f == RandSVD || f == Gram || f == LowRank }

// Spec says which matrices to make. The zero Spec is Gaussian.
type Spec struct {
	Family Family  // empty means Dense
	Cond   float64 // in decades; see each family
	Scale  float64 // multiplies every entry; zero means 1
	Seed   uint64
}

// Validate reports an unknown family, or a cond or scale that makes no sense.
func (s Spec) Validate() error {
	switch {
	case s.Family != "" && !slices.Contains(families, s.Family):
		names := make([]string, len(families))
		for i, f := range families {
			names[i] = string(f)
		}
		return fmt.Errorf("%w: unknown family %q; choose from %s", qrlib.ErrOption, s.Family, strings.Join(names, ", "))
	case !(s.Cond >= 0 && s.Cond <= maxCond):
		return fmt.Errorf("%w: cond %g is outside 0 to %d (it counts decades: 6 means 1e6)", qrlib.ErrOption, s.Cond, maxCond)
	case math.IsNaN(s.Scale) || math.IsInf(s.Scale, 0):
		return fmt.Errorf("%w: scale %g is not finite", qrlib.ErrOption, s.Scale)
	}
	return nil
}

// maxCond keeps 10^−cond a normal float64.
const maxCond = 300

// Canonical fills in the defaults, and gives Cond the value that takes effect:
// zero for a family that ignores it. Specs that make the same matrices for
// that reason have the same canonical form.
func (s Spec) Canonical() Spec {
	s.Family, s.Scale = cmp.Or(s.Family, Dense), cmp.Or(s.Scale, 1)
	switch {
	case s.Family == Diagonal:
		s.Cond = max(s.Cond, 2)
	case s.Family == RowScale:
		s.Cond = max(s.Cond, 4)
	case !s.Family.graded() && s.Family != Mixed && s.Family != RandSVD:
		s.Cond = 0
	}
	return s
}

// String gives the spec as "dense cond=2 scale=1e-20", without what is unused.
func (s Spec) String() string {
	s = s.Canonical()
	text := string(s.Family)
	if (Spec{Family: s.Family, Cond: 1}).Canonical().Cond != 0 {
		text += fmt.Sprintf(" cond=%g", s.Cond)
	}
	if s.Scale != 1 {
		text += " scale=" + strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(s.Scale, 'e', -1, 64))
	}
	return text
}
