package matio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARemedyIsWordedAsItsGoOption(t *testing.T) {
	for message, want := range map[string]string{
		"use --skip-rows 2, or --skip-rows N":          "use matio.WithSkipRows(2), or matio.WithSkipRows(N)",
		"--columns picks; say --columns 3-4":           `matio.WithColumns picks; say matio.WithColumns("3-4")`,
		"--index-column 1 or --index-column none":      `matio.WithIndexColumn("1") or matio.WithIndexColumn("none")`,
		"--decimal point, --decimal comma":             "matio.WithDecimal('.'), matio.WithDecimal(',')",
		"--delimiter space and --decimal":              "matio.WithDelimiter(' ') and matio.WithDecimal",
		"say --comment none or --comment '//'":         `say matio.WithComment("") or matio.WithComment("//")`,
		`"run \"x\" --skip-rows 3" is not --comment's`: `"run \"x\" --skip-rows 3" is not matio.WithComment's`,
	} {
		if got := (config{}).worded(message); got != want {
			t.Errorf("%s became %s, want %s", message, got, want)
		}
	}
}

func TestOnlyACommandIsToldOfFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte("1,2\n3,oops\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for want, option := range map[string]Option{"; matio.WithColumns picks": nil, "; --columns picks": WithFlagNames()} {
		if _, err := Read[float64](path, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
