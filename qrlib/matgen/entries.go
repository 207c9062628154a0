package matgen

import "math"

// recipe gives the entries of one matrix. cuda/checking/generate.cu is its twin.
type recipe struct {
	Spec    // canonical, and neither Mixed nor OneRepeated
	m, n    int
	epsilon float64
	source  stream
}

// mixture is what Mixed draws from, when not Dense.
var mixture = []Family{RankDef, NearRank, Clustered, Band, RowScale, NearCollinear}

func newRecipe(spec Spec, matrix, m, n int, epsilon float64) recipe {
	source := stream(spec.Seed).child(0).child(matrix)
	if spec.Family == Mixed {
		spec.Family = Dense
		if draw := source.at(choiceStream) % uint64(2*len(mixture)); draw < uint64(len(mixture)) {
			spec.Family = mixture[draw]
		}
	}
	if spec.Family == OneRepeated {
		spec.Family, spec.Cond = Dense, 0
		if matrix == 0 {
			spec.Family = Repeated
		}
	}
	return recipe{spec.Canonical(), m, n, epsilon, source}
}

// progress rises evenly from 0 to 1 as i goes through count places.
func progress(i, count int) float64 { return float64(i) / float64(max(count-1, 1)) }

// decay falls geometrically from 1 to 10^−cond.
func (r *recipe) decay(i, count int) float64 { return math.Pow(10, -r.Cond*progress(i, count)) }

func (r *recipe) gaussian(i, j int) float64 { return r.source.child(entryStream).gaussian(i*r.n + j) }

// ramp is a diagonal that falls evenly from 1 to last.
func (r *recipe) ramp(i, j int, last float64) float64 {
	if i != j {
		return 0
	}
	return 1 - (1-last)*progress(i, min(r.m, r.n))
}

// fullColumns counts the columns before the last quarter.
func (r *recipe) fullColumns() int { return max(1, 3*r.n/4) }

const (
	kahanAngle = 1.2
	lowRank    = 8
)

// entry is entry (i, j) before rowFactor and columnFactor.
func (r *recipe) entry(i, j int) float64 {
	switch r.Family {
	case Dense, Clustered, RowScale:
		return r.gaussian(i, j)
	case Upper:
		if j >= i {
			return r.gaussian(i, j) + r.ramp(i, j, 0.25)
		}
	case Diagonal:
		if i == j {
			return r.source.child(entryStream).sign(i) * r.decay(i, min(r.m, r.n))
		}
	case RankDef:
		if j < r.fullColumns() {
			return r.gaussian(i, j)
		}
	case NearRank:
		if j < r.fullColumns() {
			return r.gaussian(i, j)
		}
		return r.gaussian(i, j-r.fullColumns()) + 1e-5*r.gaussian(i, j)
	case Band:
		if max(i-j, j-i) <= max(2, min(32, r.n/32)) {
			return r.gaussian(i, j) + r.ramp(i, j, 0.5)
		}
	case NearCollinear:
		return r.source.child(leftStream).gaussian(i) + 1e-4*r.gaussian(i, j)
	case Collinear:
		return r.source.child(leftStream).gaussian(i) + 1e-5*r.gaussian(i, j)
	case Kernel:
		distance := 2 * (progress(i, r.m) - progress(j, r.n))
		return math.Exp(-50 * distance * distance)
	case Identity:
		return r.ramp(i, j, 1)
	case Ones:
		return 1
	case Hilbert:
		return 1 / float64(i+j+1)
	case Kahan:
		if j > i {
			return -math.Cos(kahanAngle)
		}
		return r.ramp(i, j, 1)
	case Vandermonde:
		return math.Pow(2*progress(i, r.m)-1, float64(j))
	case Repeated:
		return r.gaussian(i, j/2%max(1, r.n/4))
	case LowerOnes:
		if j <= i {
			return 1
		}
	case MinIJ:
		return float64(min(i, j) + 1)
	case SecondDifference:
		if i == j {
			return 2
		} else if i == j+1 || j == i+1 {
			return -1
		}
	}
	return 0
}

func (r *recipe) rowFactor(i int) float64 {
	switch r.Family {
	case RowScale:
		return r.decay(i, r.m)
	case Kahan:
		return math.Pow(math.Sin(kahanAngle), float64(i))
	}
	return 1
}

func (r *recipe) columnFactor(j int) float64 {
	switch {
	case r.Family.graded():
		return r.Scale * r.decay(j, r.n)
	case r.Family == Clustered && j >= r.n/2+2:
		return r.Scale * 4 * r.epsilon
	case r.Family == Clustered && j >= r.n/2-2:
		return r.Scale * math.Sqrt(r.epsilon)
	}
	return r.Scale
}

// terms is the inner dimension of a product family, whose entry (i, j) is the
// sum over l of left(i, l)·right(l, j).
func (r *recipe) terms() int {
	switch r.Family {
	case Gram:
		return max(1, r.n/4)
	case LowRank:
		return lowRank
	}
	return min(r.m, r.n)
}

func (r *recipe) left(i, l int) float64 {
	switch r.Family {
	case Gram:
		return r.gaussian(i, l)
	case LowRank:
		return r.source.child(leftStream).child(l).gaussian(i)
	}
	return r.source.child(leftStream).basis(i, l, r.m)
}

func (r *recipe) right(l, j int) float64 {
	switch r.Family {
	case Gram:
		return r.gaussian(j, l)
	case LowRank:
		return r.source.child(rightStream).child(l).gaussian(j)
	}
	return r.decay(l, r.terms()) * r.source.child(rightStream).basis(j, l, r.n)
}
