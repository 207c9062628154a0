package main

import (
	"os"
	"path/filepath"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// drawFigures draws the README's pictures.
func drawFigures() error {
	folder := filepath.Join("plots", "figures")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, figure := range []struct {
		file, study, filter, title string
		draw                       func([]sweep.Record) *plots.Figure
	}{
		{"ladder.png", "ladder", "", "The ladder: every variant, at float32 accuracy", plots.Ladder},
		{"time-against-error.png", "precisions", "streamed-update", "Time against error", plots.Tradeoff},
	} {
		records, err := sweep.ReadFile(filepath.Join("plots", "data", figure.study+".jsonl"))
		if err != nil {
			return err
		}
		if err := figure.draw(sweep.Filter(records, figure.filter)).Titled(figure.title).Save(filepath.Join(folder, figure.file)); err != nil {
			return err
		}
	}
	return nil
}
