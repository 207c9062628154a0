package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// budget is the time for each case's repeats.
const budget = 30 * time.Millisecond

// recordData runs the named studies, or all, and replaces their files.
func recordData(ctx context.Context, names []string) error {
	chosen := studies()
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(s study) bool { return s.name == name }) {
			return fmt.Errorf("there is no study named %q; see notebooks/record/studies.go", name)
		}
	}
	chosen = slices.DeleteFunc(chosen, func(s study) bool { return len(names) > 0 && !slices.Contains(names, s.name) })
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		return err
	}
	config := sweep.Config{Device: device, Budget: budget, Profile: true, Ceilings: true}

	var all []sweep.Case
	for _, s := range chosen {
		all = append(all, s.cases...)
	}
	start := time.Now()
	if err := sweep.Compile(ctx, device.String(), all, config); err != nil {
		return err
	}
	fmt.Printf("compiled in %.0f s\n", time.Since(start).Seconds())

	done := map[sweep.Case]sweep.Record{} // studies share cases
	for _, s := range chosen {
		start := time.Now()
		fresh := slices.DeleteFunc(slices.Clone(s.cases), func(c sweep.Case) bool { _, ok := done[c]; return ok })
		records, err := sweep.Run(ctx, fresh, config)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		for _, r := range records {
			if done[r.Case] = r; r.Failed() {
				fmt.Printf("warning: %s has residual %.1e and orthogonality %.1e\n", r.Case, r.Residual, r.Orthogonality)
			}
		}
		if err := s.save(done); err != nil {
			return err
		}
		fmt.Printf("%s: %d cases in %.0f s\n", s.name, len(fresh), time.Since(start).Seconds())
	}
	return nil
}

func (s study) save(done map[sweep.Case]sweep.Record) error {
	var records []sweep.Record
	for _, c := range s.cases {
		r := done[c]
		steps := r.Steps
		if r.Steps = nil; s.profiled(r) {
			for _, step := range steps { // what a timeline needs
				r.Steps = append(r.Steps, sweep.StepTime{Kind: step.Kind, MS: float64(int64(step.MS*1e5+0.5)) / 1e5, Lane: step.Lane, After: step.After})
			}
		}
		records = append(records, r)
	}
	var text bytes.Buffer
	if err := sweep.Write(&text, records); err != nil {
		return err
	}
	return atomicfile.WriteFile(filepath.Join("plots", "data", s.name+".jsonl"), text.Bytes())
}
