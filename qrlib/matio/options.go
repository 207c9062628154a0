package matio

import (
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib"
)

// Option is a choice about how a file is read.
type Option func(*config)

type config struct {
	skipRows     int // negative to look for the first row
	delimiter    rune
	decimal      rune
	picks        []string // nil for every column
	indexColumn  string   // empty to look for one
	commentMarks []string
	commentGiven bool
	flagNames    bool
	report       func(note string)
	memory       int64 // 0 for what the machine has
}

// WithSkipRows says that a table of text starts after so many lines, and that
// every later line is a row of numbers, a comment or blank. The last line skipped
// may name the columns. A first column of numbers is then never taken for an index.
func WithSkipRows(lines int) Option { return func(c *config) { c.skipRows = lines } }

// WithDelimiter gives what separates the cells of a table of text: ',', ';',
// '|', '\t', or ' ' for any run of spaces and tabs.
func WithDelimiter(delimiter rune) Option { return func(c *config) { c.delimiter = delimiter } }

// WithDecimal gives the decimal mark of a table of text, '.' or ','. The other
// one may then group thousands.
func WithDecimal(mark rune) Option { return func(c *config) { c.decimal = mark } }

// WithColumns reads only these columns of a table of text, in this order. Each is a
// name from the header, or else a column's number in the file, counted from 1, or
// a range such as "2-5". The other columns may hold anything. With none, all are read.
func WithColumns(columns ...string) Option {
	return func(c *config) { c.picks = append([]string(nil), columns...) }
}

// NoIndex tells [WithIndexColumn] to keep every column in the matrix.
const NoIndex = "none"

// WithIndexColumn names the column of a table of text that labels its rows, and
// is no part of the matrix: by its name, by its number from 1, or as [NoIndex].
func WithIndexColumn(column string) Option { return func(c *config) { c.indexColumn = column } }

// WithComment gives the one mark that starts a comment in a table of text, in
// place of #, % and //. With "" there are no comments.
func WithComment(mark string) Option {
	return func(c *config) {
		if c.commentMarks, c.commentGiven = nil, true; mark != "" {
			c.commentMarks = []string{mark}
		}
	}
}

// WithNotes hands report each of the [File.Notes] of a file that [Read] has read.
func WithNotes(report func(note string)) Option { return func(c *config) { c.report = report } }

// WithFlagNames makes errors and notes call the options by their flags in the qrlab
// command, such as --skip-rows for [WithSkipRows].
func WithFlagNames() Option { return func(c *config) { c.flagNames = true } }

// WithMemoryLimit refuses any one read that needs more than so many bytes. The
// default is the memory of the machine, or of its container.
func WithMemoryLimit(bytes int64) Option { return func(c *config) { c.memory = bytes } }

func configure(options []Option) (config, error) {
	c := config{skipRows: -1, commentMarks: usualCommentMarks}
	for _, apply := range options {
		if apply != nil {
			apply(&c)
		}
	}
	if c.delimiter != 0 && !slices.Contains(delimiters, c.delimiter) {
		return c, fmt.Errorf("%w: %q is not a delimiter", qrlib.ErrOption, c.delimiter)
	}
	if c.decimal != 0 && c.decimal != '.' && c.decimal != ',' {
		return c, fmt.Errorf("%w: %q is not a decimal mark", qrlib.ErrOption, c.decimal)
	}
	return c, nil
}

// room is how many more bytes a read may hold.
func (c config) room() int64 {
	if c.memory > 0 {
		return min(c.memory, hostmem.Available())
	}
	return hostmem.Available()
}

// afford refuses to hold something that takes more memory than there is.
func (c config) afford(what string, bytes float64) error {
	if err := hostmem.Check(what, bytes); err != nil || c.memory <= 0 {
		return err
	}
	return hostmem.Within(what, bytes, c.memory)
}
