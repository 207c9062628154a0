package plots

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// Axis describes an axis of [Lines].
type Axis struct {
	Label string
	Log   bool
}

// scale is an axis fitted to its values. It places them on a linear range, for
// gonum/plot's logarithmic scale panics on a zero or a single value.
type scale struct {
	Axis
	lo, hi         float64 // the range of ordinary values, as placed
	floor, ceiling float64 // the places of zero on a logarithmic axis, and of failures
	min, max       float64 // the range drawn
	ticks          []plot.Tick
}

// largest bounds a value on a linear axis, so that differences stay finite.
const largest = 1e150

func failed(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }

func (s scale) place(value float64) float64 {
	switch {
	case failed(value):
		return s.ceiling
	case !s.Log:
		return max(-largest, min(value, largest))
	case value <= 0:
		return s.floor
	}
	return math.Log10(value)
}

func fit(axis Axis, values []float64) scale {
	s := scale{Axis: axis, lo: math.Inf(1), hi: math.Inf(-1)}
	var zeros, failures bool
	for _, value := range values {
		switch {
		case failed(value):
			failures = true
		case axis.Log && value <= 0:
			zeros = true
		default:
			s.lo, s.hi = min(s.lo, s.place(value)), max(s.hi, s.place(value))
		}
	}
	s.widen()
	span := s.hi - s.lo
	if s.Log {
		s.ticks = logTicks(s.lo, s.hi)
	} else {
		s.ticks = linearTicks(s.lo, s.hi)
	}
	s.min, s.max = s.lo, s.hi
	s.floor, s.ceiling = s.lo-span/12, s.hi+span/12
	if zeros {
		s.min = s.floor - span/25
		s.ticks = append(s.ticks, plot.Tick{Value: s.floor, Label: "0"})
	}
	if failures {
		s.max = s.ceiling + span/25
		s.ticks = append(s.ticks, plot.Tick{Value: s.ceiling, Label: "NaN"})
	}
	return s
}

// widen leaves room around the values, even if there is one or none.
func (s *scale) widen() {
	if s.lo > s.hi {
		s.lo, s.hi = 0, 1
	}
	if !s.Log && s.lo > 0 && s.lo < s.hi/2 { // zero is near enough to show
		s.lo = 0
	}
	least := max(max(math.Abs(s.lo), math.Abs(s.hi))/100, 1/largest)
	if s.Log {
		least = 0.7 // of a decade: enough for two ticks
	}
	if s.lo == 0 && s.hi == 0 {
		least = 1
	}
	room := max((s.hi-s.lo)/20, (least-(s.hi-s.lo))/2)
	if s.Log || s.lo != 0 {
		s.lo -= room
	}
	s.hi += room
}

func linearTicks(lo, hi float64) []plot.Tick {
	rough := (hi - lo) / 7
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(lo / step); i*step <= hi; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step+0, 'g', 6, 64)})
	}
	return ticks
}

func logTicks(lo, hi float64) []plot.Tick {
	stride := int(math.Ceil((hi - lo) / 9))
	digits := []int{1}
	if hi-lo < 1.1 {
		digits = []int{1, 2, 3, 5, 7}
	} else if hi-lo < 2.6 {
		digits = []int{1, 2, 5}
	} else if hi-lo < 3.6 {
		digits = []int{1, 3}
	}
	var ticks []plot.Tick
	for exponent := int(math.Floor(lo)); float64(exponent) <= hi; exponent++ {
		for _, digit := range digits {
			at := float64(exponent) + math.Log10(float64(digit))
			if exponent%stride != 0 || at < lo || at > hi {
				continue
			}
			label := strconv.Itoa(digit) + "e" + strconv.Itoa(exponent)
			if lo > -4 && hi < 6 {
				label = strconv.FormatFloat(math.Pow(10, at), 'f', max(-exponent, 0), 64)
			} else if exponent == 0 {
				label = strconv.Itoa(digit)
			}
			ticks = append(ticks, plot.Tick{Value: at, Label: label})
		}
	}
	return ticks
}

// tickAt puts the ticks at the values themselves, if they are a few whole
// numbers well apart, as sizes and widths are. The axis is about width long.
func (s *scale) tickAt(values []float64, width vg.Length) {
	apart := (s.max - s.min) * max(1.0/16, float64(33/width))
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	var ticks []plot.Tick
	for i, value := range values {
		crowded := i > 0 && s.place(value)-s.place(values[i-1]) < apart
		if crowded || value != math.Round(value) || math.Abs(value) > 1e7 {
			return
		}
		ticks = append(ticks, plot.Tick{Value: s.place(value), Label: strconv.Itoa(int(value))})
	}
	if len(ticks) > 1 {
		s.ticks = ticks
	}
}

// number gives three significant digits, with an exponent only if it must.
func number(value float64) string {
	size := math.Abs(value)
	switch {
	case value == 0:
		return "0"
	case size >= 1e-3 && size < 1e6:
		return strconv.FormatFloat(value, 'f', max(2-int(math.Floor(math.Log10(size*1.0005))), 0), 64)
	}
	return exponential(value)
}

// exponential gives two significant digits, as in 3.1e-7.
func exponential(value float64) string {
	if value == 0 {
		return "0"
	}
	return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e").Replace(strconv.FormatFloat(value, 'e', 1, 64))
}
