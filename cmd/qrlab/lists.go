package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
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
	cmd.Flags().Var(list[qrlib.Shape]{shapes, "BxMxN", parseShape}, "shape", "a batch of B matrices of M×N, or MxN for one; may be repeated")
}

func parseShape(word string) ([]qrlib.Shape, error) {
	var sizes []int
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(word), "×", "x"), "x") {
		size, err := strconv.Atoi(part)
		if err != nil || size < 1 {
			sizes = nil
			break
		}
		sizes = append(sizes, size)
	}
	if len(sizes) == 2 {
		sizes = append([]int{1}, sizes...)
	}
	if len(sizes) != 3 {
		return nil, errors.New("give positive sizes as BxMxN or MxN, such as 640x512x512")
	}
	return []qrlib.Shape{{Batch: sizes[0], M: sizes[1], N: sizes[2]}}, nil
}
