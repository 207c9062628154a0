package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// arrayInfo is one array in the output of info FILE --json.
type arrayInfo struct {
	Name  string `json:"name"`
	Dtype string `json:"dtype,omitempty"`
	Shape []int  `json:"shape,omitempty"`
	Error string `json:"error,omitempty"` // why a member of an archive is no matrix
}

func showFiles(cmd *cobra.Command, text *textFlags, names []string) error {
	var arrays []arrayInfo
	for _, name := range names {
		members := membersOf(name)
		for _, member := range members {
			file, err := text.open(cmd, member)
			switch {
			case err == nil:
				arrays = append(arrays, arrayInfo{Name: member, Dtype: file.Type(), Shape: file.Dims()})
				closeInput(cmd, file)
			case len(members) > 1:
				arrays = append(arrays, arrayInfo{Name: member, Error: strings.TrimPrefix(err.Error(), member+": ")})
			default:
				return err
			}
		}
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, arrays)
	}
	table := newTable(cmd)
	for _, a := range arrays {
		if strings.ContainsFunc(a.Name, unicode.IsControl) {
			a.Name = strconv.Quote(a.Name)
		}
		if a.Error != "" {
			fmt.Fprintf(table, "%s\t\t%s\n", a.Name, a.Error)
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\n", a.Name, a.Dtype, filejob.FormatDims(a.Shape))
		}
	}
	return table.Flush()
}

// membersOf names each array of an archive. Anything else stands for itself,
// and opening it says what is wrong with it.
func membersOf(name string) []string {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() { // a pipe can be read only once
		if members, _ := matio.Arrays(name); len(members) > 0 {
			return namesOf(members, func(member string) string { return name + ":" + member })
		}
	}
	return []string{name}
}
