package matgen

import (
	"math"
	"math/bits"
)

// stream is a counter-based generator: draw number i is a hash of the stream
// and i. cuda/checking/random.cuh is its twin.
type stream uint64

// The streams that a matrix derives from its own.
const (
	entryStream = iota
	choiceStream
	leftStream
	rightStream
)

// at is the output function of SplitMix64.
func (s stream) at(i int) uint64 {
	x := uint64(s) + (uint64(i)+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s stream) child(i int) stream { return stream(s.at(i)) }

func (s stream) sign(i int) float64 { return 1 - 2*float64(s.at(i)&1) }

// gaussian is the Box–Muller transform of the two halves of one draw.
func (s stream) gaussian(i int) float64 {
	x := s.at(i)
	radius, turn := (float64(x>>32)+0.5)*0x1p-32, (float64(x&0xffffffff)+0.5)*0x1p-32
	return math.Sqrt(-2*math.Log(radius)) * math.Cos(2*math.Pi*turn)
}

// permute maps [0, n) one to one onto itself. It scrambles the integers under
// the next power of two, and repeats that until the result is in range.
func (s stream) permute(i, n int) int {
	width := bits.Len(uint(n - 1))
	x, mask := uint64(i), uint64(1)<<width-1
	for {
		for round := range 3 {
			key := s.at(round)
			x = (x*(key|1) + key>>32) & mask
			x ^= x >> (width/2 + 1)
		}
		if x < uint64(n) {
			return int(x)
		}
	}
}

// basis is entry (i, l) of an orthogonal matrix of order n: the cosine
// transform of type IV, its rows and columns in random order with random signs.
func (s stream) basis(i, l, n int) float64 {
	p, q := s.child(0).permute(i, n), s.child(1).permute(l, n)
	phase := uint64(2*p+1) * uint64(2*q+1) % (8 * uint64(n))
	return s.child(2).sign(i) * s.child(3).sign(l) * math.Sqrt(2/float64(n)) * math.Cos(math.Pi*float64(phase)/float64(4*n))
}
