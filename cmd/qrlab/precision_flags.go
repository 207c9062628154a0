package main

import (
	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
)

const pairUsage = "a pair such as fp16x3:fp16 gives one mode to VᵀC and one to V·W"

// precisionFlag adds --precision for one precision. What *name holds is the default.
func precisionFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().Var((*precisionValue)(name), "precision", "arithmetic of the large products: "+orList(precisionNames())+"; "+pairUsage)
	completeFlag(cmd, "precision", precisionNames()...)
}

type precisionValue string

func (p *precisionValue) String() string { return string(*p) }
func (p *precisionValue) Type() string   { return "string" }

func (p *precisionValue) Set(word string) error {
	precision, err := qrlib.ParsePrecision(word)
	*p = precisionValue(precision)
	return err
}

// precisionsFlag adds --precision for a list, in which "all" stands for every precision but the pairs.
func precisionsFlag(cmd *cobra.Command, precisions *[]qrlib.Precision, usage string) {
	parse := func(word string) ([]qrlib.Precision, error) {
		if word != "all" {
			precision, err := qrlib.ParsePrecision(word)
			return []qrlib.Precision{precision}, err
		}
		var all []qrlib.Precision
		for _, p := range qrlib.Precisions() {
			all = append(all, p.Name)
		}
		return all, nil
	}
	cmd.Flags().Var(list[qrlib.Precision]{precisions, "list", parse}, "precision", usage+"; "+pairUsage)
	completeFlag(cmd, "precision", append(precisionNames(), "all")...)
}
