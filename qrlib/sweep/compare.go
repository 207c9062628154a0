package sweep

import "github.com/qrlab/qrlab/qrlib/matgen"

// SpeedUp is the time of the fastest peer among the records over that of r, a
// record of this library. It compares only equal inputs, operations, types,
// threads and devices, and reports whether there was such a peer.
func SpeedUp(records []Record, r Record) (ratio float64, found bool) {
	if r.Implementation != QRLab || !r.Ran() {
		return 0, false
	}
	for _, peer := range records {
		asPeer := r.Case
		asPeer.Implementation = peer.Implementation
		if peer.Implementation != QRLab && peer.Ran() && peer.Device == r.Device && peer.Case == asPeer.withDefaults() && (!found || peer.MS/r.MS < ratio) {
			ratio, found = peer.MS/r.MS, true
		}
	}
	return ratio, found
}

// OverGaussian is the time of r over that of the same case on Gaussian input:
// the family dense at cond 0. It reports whether r has another input, and the
// Gaussian one is among the records.
func OverGaussian(records []Record, r Record) (ratio float64, found bool) {
	gaussian := r.Case
	gaussian.Family, gaussian.Cond = string(matgen.Dense), 0
	if !r.Ran() || r.Case == gaussian {
		return 0, false
	}
	for _, other := range records {
		if other.Case == gaussian && other.Device == r.Device && other.RunLabel == r.RunLabel && other.Ran() {
			ratio, found = r.MS/other.MS, true
		}
	}
	return ratio, found
}

// Cliff is the time of the slower of r's two neighbours over r's own. They have
// one row and column less and more. It reports whether both are among the records.
func Cliff(records []Record, r Record) (ratio float64, found bool) {
	var times [2]float64
	for i, step := range []int{-1, 1} {
		neighbour := r.Case
		neighbour.M, neighbour.N = r.M+step, r.N+step
		for _, other := range records {
			if other.Case == neighbour && other.Device == r.Device && other.Ran() {
				times[i] = other.MS
			}
		}
	}
	if !r.Ran() || times[0] == 0 || times[1] == 0 {
		return 0, false
	}
	return max(times[0], times[1]) / r.MS, true
}
