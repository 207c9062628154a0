package matio

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
)

// element is the type of the numbers in a file.
type element struct {
	name      string
	size      int
	bigEndian bool
}

var errComplex = errors.New("complex numbers are not supported; qrlab factors real matrices")

// decode converts raw elements to T. It may change raw. It returns the index of
// the first finite number that T cannot hold, or -1, and whether any underflowed.
func decode[T qrlib.Float](out []T, raw []byte, e element) (overflow int, underflow bool) {
	if e.bigEndian {
		reverseEach(raw, e.size)
	}
	le := binary.LittleEndian
	switch e.name {
	case "float64":
		return narrow(out, func(i int) float64 { return math.Float64frombits(le.Uint64(raw[8*i:])) })
	case "float32":
		for i := range out {
			out[i] = T(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	case "float16":
		for i := range out {
			out[i] = T(fromFloat16(le.Uint16(raw[2*i:])))
		}
	case "bfloat16":
		for i := range out {
			out[i] = T(math.Float32frombits(uint32(le.Uint16(raw[2*i:])) << 16))
		}
	default:
		decodeIntegers(out, raw, e)
	}
	return -1, false
}

// reverseEach changes the byte order of elements of the given size.
func reverseEach(raw []byte, size int) {
	for element := range slices.Chunk(raw, size) {
		slices.Reverse(element)
	}
}

func decodeIntegers[T qrlib.Float](out []T, raw []byte, e element) {
	unused := 64 - 8*e.size
	for i := range out {
		var word [8]byte
		copy(word[:], raw[i*e.size:(i+1)*e.size])
		bits := binary.LittleEndian.Uint64(word[:])
		switch e.name[0] {
		case 'i':
			out[i] = T(int64(bits<<unused) >> unused)
		case 'u':
			out[i] = T(bits)
		default: // bool
			out[i] = T(min(bits, 1))
		}
	}
}

// narrow rounds float64 values to T, with the results of decode.
func narrow[T qrlib.Float](out []T, value func(i int) float64) (overflow int, underflow bool) {
	for i := range out {
		x := value(i)
		out[i] = T(x)
		if rounded := float64(out[i]); rounded != x {
			if math.IsInf(rounded, 0) {
				return i, underflow
			}
			underflow = underflow || rounded == 0
		}
	}
	return -1, underflow
}

// fromFloat16 widens an IEEE binary16 number.
func fromFloat16(half uint16) float32 {
	sign, magnitude := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // Inf or NaN
		return math.Float32frombits(sign | 0x7f800000 | magnitude)
	}
	// In float32's fields the exponent is 127 − 15 too low, for subnormals too.
	return math.Float32frombits(sign|magnitude) * 0x1p112
}
