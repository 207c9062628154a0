package course

import (
	"context"
	"slices"
	"time"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// SteadyProfile is [Profile] taken five times over, or as often as starts within two
// seconds. Each step has its median time, and each record the spread of all its repeats.
func SteadyProfile(ctx context.Context, grid sweep.Grid) ([]sweep.Record, error) {
	const mostRounds, patience = 5, 2 * time.Second
	var rounds [][]sweep.Record
	for start := time.Now(); len(rounds) < mostRounds && time.Since(start) < patience; {
		records, err := Profile(ctx, grid)
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, records)
	}
	return combineRounds(rounds), nil
}

// combineRounds takes rounds of the same cases, in the same order.
func combineRounds(rounds [][]sweep.Record) []sweep.Record {
	combined := slices.Clone(rounds[0])
	for i := range combined {
		r := &combined[i]
		times, stepTimes := []float64{}, make([][]float64, len(r.Steps))
		r.Steps, r.Repeats = slices.Clone(r.Steps), 0
		for _, round := range rounds {
			again := round[i]
			if !again.Ran() || len(again.Steps) != len(r.Steps) {
				continue
			}
			times = append(times, again.MS)
			r.MinMS, r.MaxMS, r.Repeats = min(r.MinMS, again.MinMS), max(r.MaxMS, again.MaxMS), r.Repeats+again.Repeats
			for j, step := range again.Steps {
				stepTimes[j] = append(stepTimes[j], step.MS)
			}
		}
		if !r.Ran() {
			continue
		}
		r.MS = median(times)
		for j := range r.Steps {
			r.Steps[j].MS = median(stepTimes[j])
		}
	}
	return combined
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
