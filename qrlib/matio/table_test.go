package matio

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "1.5,-2,3\n4,5000,0.25\n"
	for name, text := range map[string]string{
		"clean":              clean,
		"no last newline":    strings.TrimSpace(clean),
		"mark and CRLF":      "\ufeff1.5,-2,3\r\n4,5000,0.25\r\n\x1a",
		"joined files":       "\ufeff1.5,-2,3\n\ufeff4,5000,0.25\n",
		"old Mac":            "1.5,-2,3\r4,5000,0.25\r",
		"UTF-16":             string(little(utf16.Encode([]rune("\ufeffa\tb\tc\r\n1.5\t-2\t3\r\n4\t5000\t0.25\r\n")))),
		"big UTF-16":         string(encode(binary.BigEndian, utf16.Encode([]rune("\ufeff"+clean)))),
		"Latin-1":            "\xb5m,\xb0C,\xe9\n" + clean,
		"blank lines":        "\n \n1.5,-2,3\n\n,,\n4,5000,0.25\n,,\n\n",
		"header":             "x1,x2,x3\n" + clean,
		"titles and units":   "Run 7, 3 March 2024\nrows,2,\n\na,b,c\nm,s,%\n" + clean,
		"no units":           "a,b,c\n-,-,-\n" + clean,
		"title alone":        "Calibration matrix 2024\n" + clean,
		"date alone":         "2024-03-01\n" + clean,
		"footer":             clean + "Source: our own measurements\n",
		"comments":           "# saved by numpy\n% and Octave\n1.5 -2 3 # first\n// second\n4 5000 0.25\n",
		"commented header":   "#a,b,c\n" + clean,
		"fenced":             "```csv\n" + clean + "```\n",
		"quoted":             "\"a, b\",\"c\",\"d\"\n\"1.5\",\"-2\",\"3\"\n\"4\",\"5,000.0\",\"0.25\"\n",
		"spaces after":       "1.5, -2, 3\n4, 5000, 0.25\n",
		"margins":            ",1.5,-2,3,\n,4,5000,0.25,\n",
		"some trailing":      "1.5,-2,3,\n4,5000,0.25\n",
		"tabs":               "first column\tb\tc\n1.5\t-2\t3\n4\t5000\t0.25\n",
		"aligned":            "\t 1.5    -2 3\n\t   4  5000 \t .25\n",
		"semicolons":         "a;b;c\n1,5;-2;3\n4;5000;0,25\n",
		"semicolons, point":  "1.5;-2;3\n4;5000;0.25\n",
		"separator line":     "sep=;\n1,5;-2;3\n4;5000;0,25\n",
		"grouped by points":  "1,5;-2;3\n4;5.000,0;0,25\n",
		"grouped by spaces":  "1,5\t-2\t3\n4\t5 000\t0,25\n",
		"no-break spaces":    "1,5;-2;3\n4;5\u00a0000;0,25\n",
		"spaces and commas":  "1,5 -2 3\n4 5000 0,25\n",
		"quoted commas":      "\"1,5\",-2,3\n4,5000,\"0,25\"\n",
		"Markdown":           "| a | b | c |\n|---|---|---|\n| 1.5 | -2 | 3 |\n| 4 | 5000 | 0.25 |\n",
		"Fortran":            " 1.5D+00 -2.d0 +3\n 0.4Q1 0.5+004 2.5E-01\n",
		"typeset minus":      "1.5,\u22122,3\n4,5000,0.25\n",
		"pandas":             ",0,1,2\n0,1.5,-2,3\n1,4,5000,0.25\n",
		"R write.csv":        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5000,0.25\n",
		"R write.table":      "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3\n\"2\" 4 5000 0.25\n",
		"Latin-1 no-break":   "1,5;-2;3\n4;5\xa0000;0,25\n",
		"labels and remarks": "k a b c\n# n = 2\nr 1.5 -2 3\ns 4 5000 0.25\n",
		"named dates":        "day,a,b,c\n31.01.2024,1.5,-2,3\n01.02.2024,4,5000,0.25\n",
		"numbered items":     "k,a,b,c\nItem #1,1.5,-2,3\nItem #2,4,5000,0.25\n",
		"labels in a margin": ",site,a,b,c\n,north,1.5,-2,3\n,south,4,5000,0.25\n",
		"named rows":         "site,a,b,c\nnorth,1.5,-2,3\nsouth,4,5000,0.25\n",
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, save(t, "a.csv", text), []int{2, 3}, []float64{1.5, -2, 3, 4, 5000, 0.25})
		})
	}
}

func TestNarrowTables(t *testing.T) {
	expect(t, save(t, "a", "7"), []int{1, 1}, []float64{7})
	expect(t, save(t, "a", "Height, in m\n1.5\n2\n"), []int{2, 1}, []float64{1.5, 2})
	expect(t, save(t, "a", "1,5;\n2,25;\n"), []int{2, 1}, []float64{1.5, 2.25})
	expect(t, save(t, "a", "My matrix\n3,1\n4,2\n"), []int{2, 2}, []float64{3, 1, 4, 2})
	expect(t, save(t, "a", "My matrix\n1 2 3\n4 5 6\n7 8 9"), []int{3, 3}, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})
	expect(t, save(t, "a", "0,1\n1,0\n"), []int{2, 2}, []float64{0, 1, 1, 0})
	expect(t, save(t, "a", "1,125;2\n"), []int{1, 2}, []float64{1.125, 2})
}

func TestWhatIsSetAsideIsReported(t *testing.T) {
	notes := expect(t, save(t, "a", ",a,b\n0,1,2\nThe end\n"), []int{1, 2}, []float64{1, 2})
	notes = append(notes, expect(t, save(t, "a", "1,2,\n,,\n3,4,\n"), []int{2, 2}, []float64{1, 2, 3, 4})...)
	notes = append(notes, expect(t, save(t, "a", "1\n\n3\n"), []int{2, 1}, []float64{1, 3})...)
	for _, want := range []string{"line 1 for a header", "first column", "line 3 on for a footer", "1 empty column", "cells, from line 2", "1 line without"} {
		if !strings.Contains(strings.Join(notes, "\n"), want) {
			t.Errorf("the notes %q do not mention %q", notes, want)
		}
	}
}

func TestDoubtfulTablesAreRefused(t *testing.T) {
	for text, causes := range map[string][]string{
		"a,b\n":                        {"line 1", "not a row of numbers"},
		"\n# nothing\n":                {"no rows"},
		"1,2,3\n4,5\n":                 {"line 2", "ragged"},
		"1,2\n\n3,4\n5,6,7\n":          {"line 4", "ragged"},
		"3 3\n1 2 3\n":                 {"line 2", "WithSkipRows(1)"},
		"1,,3\n4,5,6\n":                {"line 1", "column 2 is empty"},
		",2,3\n4,5,6\n":                {"line 1", "column 1 is empty"},
		"1\t\t3\n4\t5\t6\n":            {"line 1", "column 2 is empty"},
		"a,b,c\n1,2,\n4,5,\n":          {"line 2", "column 3 is empty"},
		"a,b\n1,2,3\n4,5,6\n":          {"line 1", "2 names"},
		"1,,3\n4,,6\n":                 {"line 1", "column 2 is empty"},
		"y\nabout 5\n6\n":              {"line 2", "about"},
		"1,2,x\n4,5,6\n":               {"line 1", "column 3", `"x"`},
		"x,2,3\n4,5,6\n":               {"line 1", `"x"`},
		"1,x\n4,5\n":                   {"line 1", `"x"`},
		"a,b\n1O,2\n4,5\n":             {"line 2", `"1O"`},
		"NA,NA\n4,5\n":                 {"line 1", `"NA"`},
		"1.2.3\n4\n":                   {"line 1", `"1.2.3"`},
		"about 1 2 3\n4 5 6\n":         {"line 1", `"about"`},
		"#N/A,2\n3,4\n":                {"line 1", "#N/A"},
		"1,2\n####,4\n":                {"line 2", "####"},
		"1 2\n3 #DIV/0!\n":             {"line 2", "no value"},
		"1,2\nx,y\n3,4\n":              {"line 2", `"x"`},
		"1,2\n3,4\nx,y\n":              {"line 3", `"x"`},
		"1,2\n3,4\nTotal,6\n":          {"line 3", `"Total"`},
		"north,1,2\nsouth,3,4\n":       {"line 1", `"north"`},
		"a,b\n1,x\n2,y\n":              {"line 2", `"x"`},
		"1,0x10\n":                     {"line 1", "0x10"},
		"1,2\n3,4%\n":                  {"line 2", "4%"},
		"1,2\n3,1e999\n":               {"line 2", "too large"},
		"1+2j,3\n":                     {"line 1", "complex"},
		"1,5;2.5\n":                    {"decimal comma", "decimal point"},
		"1,234\t5\n":                   {"line 1", "ambiguous"},
		"1.234;5\n":                    {"line 1", "ambiguous"},
		"1,5;1.234\n":                  {"line 1", "ambiguous"},
		"1,50\n2,05\n":                 {"line 2", "inside a number"},
		"0,1\n0.5,2.0\n":               {"line 1", "WithSkipRows(1)", "WithSkipRows(0)"},
		",a\n1.7,1\n5,2\n":             {"line 1", "index"},
		"a b\n0 1.5 2\n1 3 4\n2 5 6\n": {"line 1", "index"},
		"V1 V2\n7 1.5 2\n3 3 4\n":      {"line 1", `WithIndexColumn("1")`},
		"a,b,c\n1,,NA\n4,5,6\n":        {"line 2"},
		"a,b,c\nNA,,\n4,5,6\n":         {"line 2"},
		"k,b\nx,-\ny,6\n":              {"line 2"},
		"k,b\n5%,1\n6%,2\n":            {"line 2", "5%"},
		"k,b\n\"x\ny\",1\nz,2\n":       {"line 2"},
		"y\n1\n\"\"\n3\n":              {"line 3", "empty"},
		"Preis\n1,5\n2,5\n":            {"line 2", "WithDecimal(',')"},
		"\"2019\",\"2020\"\n1,2\n":     {"line 1", "WithSkipRows(1)"},
		"0\n1.5\n2.0\n":                {"line 1", "WithSkipRows(1)"},
		"1,2\n\"3,4\n":                 {"line 2"},
	} {
		t.Run("", func(t *testing.T) {
			t.Log(text)
			expectRefusal(t, save(t, "a.csv", text), causes...)
		})
	}
}

func TestOptionsSettleDoubts(t *testing.T) {
	expect(t, save(t, "a", "0,1\n0.5,2.0\n"), []int{1, 2}, []float64{0.5, 2}, WithSkipRows(1))
	expect(t, save(t, "a", "0,1\n0.5,2.0\n"), []int{2, 2}, []float64{0, 1, 0.5, 2}, WithSkipRows(0))
	expect(t, save(t, "a", "1,234\t5\n"), []int{1, 2}, []float64{1234, 5}, WithDecimal('.'))
	expect(t, save(t, "a", "1,234\t5\n"), []int{1, 2}, []float64{1.234, 5}, WithDecimal(','))
	expect(t, save(t, "a", "1,50\n2,05\n"), []int{2, 1}, []float64{1.5, 2.05}, WithDecimal(','))
	expect(t, save(t, "a", "1,50\n2,05\n"), []int{2, 2}, []float64{1, 50, 2, 5}, WithDelimiter(','))
	expect(t, save(t, "a", "1\t\t2\n3\t4\n"), []int{2, 2}, []float64{1, 2, 3, 4}, WithDelimiter(' '))
}
