package matio

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The readers write a remedy as a flag of the qrlab command, such as "--skip-rows 2".
// On its way out of the package it becomes the Go option, unless [WithFlagNames] keeps it.

// flagOrQuotation matches a flag with its value. It matches a quotation too, so that
// a file's own words are passed over.
var flagOrQuotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` +
	`--(?:skip-rows|index-column|columns|delimiter|decimal|comment)(?: (?:[0-9-]+|N|none|point|comma|space|'[^']+'))?`)

var optionOfFlag = map[string]string{
	"--skip-rows": "WithSkipRows", "--index-column": "WithIndexColumn", "--columns": "WithColumns",
	"--delimiter": "WithDelimiter", "--decimal": "WithDecimal", "--comment": "WithComment",
}

var runeOfName = map[string]rune{"point": '.', "comma": ',', "space": ' '}

// worded gives a message in the caller's terms.
func (c config) worded(message string) string {
	if c.flagNames {
		return message
	}
	return flagOrQuotation.ReplaceAllStringFunc(message, func(match string) string {
		flag, value, hasValue := strings.Cut(match, " ")
		option, isFlag := optionOfFlag[flag]
		switch {
		case !isFlag:
			return match
		case !hasValue:
			return "matio." + option
		}
		return fmt.Sprintf("matio.%s(%s)", option, argumentOf(flag, value))
	})
}

// argumentOf writes a flag's value as its option takes it.
func argumentOf(flag, value string) string {
	switch {
	case flag == "--skip-rows":
		return value
	case flag == "--delimiter", flag == "--decimal":
		return strconv.QuoteRune(runeOfName[value])
	case flag == "--comment" && value == "none":
		return `""`
	}
	return strconv.Quote(strings.Trim(value, "'"))
}

// wordedError is an error with its message in the caller's terms.
type wordedError struct {
	message string
	cause   error
}

func (e wordedError) Error() string { return e.message }
func (e wordedError) Unwrap() error { return e.cause }
