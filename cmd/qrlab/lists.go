package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

const filterUsage = `only the cases with all these words; commas separate alternatives: "512x512 ones,mixed batch=1"`

// list is a flag that takes items separated by commas, and may be repeated.
type list[T any] struct {
	items *[]T
	kind  string
	parse func(word string) ([]T, error)
}

func (l list[T]) Type() string   { return l.kind }
func (l list[T]) String() string { return commaList(*l.items) }

func (l list[T]) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		items, err := l.parse(strings.TrimSpace(word))
		if err != nil {
			return err
		}
		*l.items = append(*l.items, items...)
	}
	return nil
}

// listFlag adds a flag that takes some of a list of words, or "all".
func listFlag[S ~string](cmd *cobra.Command, items *[]S, name, usage string, choices ...string) {
	var all []S
	for _, choice := range choices {
		if !slices.Contains(all, S(choice)) {
			all = append(all, S(choice))
		}
	}
	parse := func(word string) ([]S, error) {
		switch {
		case word == "all":
			return all, nil
		case slices.Contains(choices, word):
			return []S{S(word)}, nil
		}
		return nil, fmt.Errorf("choose all, or among %s", strings.ReplaceAll(commaList(all), ",", ", "))
	}
	cmd.Flags().Var(list[S]{items, "list", parse}, name, usage)
	completeFlag(cmd, name, append(choices, "all")...)
}

// shapesFlag adds --shape.
func shapesFlag(cmd *cobra.Command, shapes *[]qrlib.Shape) {
	const usage = "a batch of B matrices of M×N, or MxN for one; a size may be a range, as in 8x16..512x16..512 or 100..900+200x64; may be repeated"
	cmd.Flags().Var(list[qrlib.Shape]{shapes, "BxMxN", sweep.ParseShapes}, "shape", usage)
}
