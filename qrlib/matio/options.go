package matio

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib"
)

// Option is a choice about how a file is read. Error messages call the options
// by their flags in the qrlab command: --skip-rows, --delimiter and --decimal.
type Option func(*config)

type config struct {
	skipRows  int // negative to look for the first row
	delimiter rune
	decimal   rune
	memory    int64
}

// WithSkipRows says that a table of text starts after so many lines, and that
// every later line is a row of numbers, a comment or blank.
func WithSkipRows(lines int) Option { return func(c *config) { c.skipRows = lines } }

// WithDelimiter gives what separates the cells of a table of text: ',', ';',
// '|', '\t', or ' ' for any run of spaces and tabs.
func WithDelimiter(delimiter rune) Option { return func(c *config) { c.delimiter = delimiter } }

// WithDecimal gives the decimal mark of a table of text, '.' or ','. The other
// one may then group thousands.
func WithDecimal(mark rune) Option { return func(c *config) { c.decimal = mark } }

// WithMemoryLimit refuses any one read that needs more than so many bytes. The
// default is the memory of the machine, or of its container.
func WithMemoryLimit(bytes int64) Option { return func(c *config) { c.memory = bytes } }

func configure(options []Option) (config, error) {
	c := config{skipRows: -1}
	for _, apply := range options {
		if apply != nil {
			apply(&c)
		}
	}
	if c.memory <= 0 || c.memory > hostmem.Limit() {
		c.memory = hostmem.Limit()
	}
	if _, known := delimiterNames[c.delimiter]; !known && c.delimiter != 0 {
		return c, fmt.Errorf("%w: %q is not a delimiter", qrlib.ErrOption, c.delimiter)
	}
	if c.decimal != 0 && c.decimal != '.' && c.decimal != ',' {
		return c, fmt.Errorf("%w: %q is not a decimal mark", qrlib.ErrOption, c.decimal)
	}
	return c, nil
}

// afford refuses to hold something that takes more than the memory limit.
func (c config) afford(what string, bytes float64) error {
	if bytes > float64(c.memory) {
		return fmt.Errorf("%s needs %s of memory, and there is %s", what, hostmem.Format(bytes), hostmem.Format(float64(c.memory)))
	}
	return nil
}
