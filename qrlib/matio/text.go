package matio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// decodeText turns a file into UTF-8 with "\n" between its lines.
func decodeText(content []byte) (string, error) {
	var text string
	switch {
	case bytes.HasPrefix(content, []byte("\xff\xfe")): // as Excel and PowerShell save "Unicode"
		text = fromUTF16(content, binary.LittleEndian)
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		text = fromUTF16(content, binary.BigEndian)
	case utf8.Valid(content):
		text = string(content)
	default:
		text = fromLatin1(bytes.TrimPrefix(content, []byte("\ufeff")))
	}
	if strings.ContainsRune(text, 0) {
		return "", errors.New("unknown binary format; qrlab reads .npy, .npz, safetensors, Matrix Market and tables of text")
	}
	return textCleaner.Replace(strings.TrimSuffix(text, "\x1a")), nil // DOS ends a file with ^Z
}

// textCleaner drops byte-order marks anywhere, since joined files keep theirs.
var textCleaner = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u2212", "-")

func fromUTF16(content []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(content)/2)
	for i := range units {
		units[i] = order.Uint16(content[2*i:])
	}
	text := string(utf16.Decode(units))
	if len(content)%2 == 1 {
		text += string(utf8.RuneError) // half a character must not vanish from a number
	}
	return text
}

func fromLatin1(content []byte) string {
	text := make([]byte, 0, len(content))
	for _, b := range content {
		text = utf8.AppendRune(text, rune(b))
	}
	return string(text)
}

// line is a line of text and its number, counted from 1.
type line struct {
	number int
	text   string
}

// filledLines yields the lines that are not blank.
func filledLines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		number := 0
		for text := range strings.SplitSeq(text, "\n") {
			if number++; strings.TrimSpace(text) != "" && !yield(line{number, text}) {
				return
			}
		}
	}
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

// quote shows a piece of a file in a message, shortened.
func quote(text string) string {
	const longest = 40
	if text = strings.TrimSpace(text); utf8.RuneCountInString(text) > longest {
		text = fmt.Sprintf("%.*s…", longest, text)
	}
	return strconv.Quote(text)
}

// printable keeps a file's control characters off the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}
