package matio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qrlab/qrlab/internal/hostmem"
)

const (
	readBytes = 64 << 10
	// Lines that are held take at most one part in lineShare of the memory: split
	// into cells, a line is many times its size.
	lineShare = 128
)

var errBinary = errors.New("unknown binary format; qrlab reads .npy, .npz, safetensors, Matrix Market and tables of text")

// line is a line of text and its number, counted from 1.
type line struct {
	number int
	text   string
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

// clone gives a line that outlasts the reader's next call.
func (l line) clone() line { return line{l.number, strings.Clone(l.text)} }

// lineReader reads a text a line at a time, and allocates nothing for each.
type lineReader struct {
	scanner  *bufio.Scanner
	longest  int    // the most bytes that may be held
	searched int    // how much of the coming line is known to hold no line end
	number   int    // of the latest line scanned
	again    []line // what was handed back, to be read first
	ended    bool
	binary   bool // whether a NUL byte ended it
}

func newLineReader(content io.Reader, c config) *lineReader {
	text := transform.NewReader(bufio.NewReaderSize(content, readBytes), textunicode.BOMOverride(transform.Nop))
	r := &lineReader{scanner: bufio.NewScanner(text), longest: int(max(c.room()/lineShare, readBytes))}
	r.scanner.Buffer(make([]byte, readBytes), r.longest)
	r.scanner.Split(r.split)
	return r
}

// next returns the next line, whose text is valid only until the call after.
// At the end, ask err whether that was the end of the file.
func (r *lineReader) next() (line, bool) {
	if len(r.again) > 0 {
		l := r.again[0]
		r.again = r.again[1:]
		return l, true
	}
	if r.ended = r.ended || r.binary || !r.scanner.Scan(); r.ended {
		return line{}, false
	}
	raw := r.scanner.Bytes()
	if r.binary = bytes.IndexByte(raw, 0) >= 0; r.binary {
		return line{}, false
	}
	r.number++
	text := unsafe.String(unsafe.SliceData(raw), len(raw))
	// Files that were joined keep their byte-order marks, and DOS ends a file with ^Z.
	return line{r.number, strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\x1a")}, true
}

// unread hands back cloned lines, which next returns again.
func (r *lineReader) unread(lines []line) { r.again = append(lines, r.again...) }

func (r *lineReader) err() error {
	switch err := r.scanner.Err(); {
	case r.binary:
		return errBinary
	case errors.Is(err, bufio.ErrTooLong):
		return r.tooLong(r.number + 1)
	default:
		return damaged(err)
	}
}

func (r *lineReader) tooLong(number int) error {
	return line{number: number}.errorf("there is no memory to split more than %s of text at once; save the matrix as a .npy file", hostmem.Format(float64(r.longest)))
}

// split is a [bufio.SplitFunc] for lines that end in LF, CRLF or CR.
func (r *lineReader) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := r.searched + lineEnd(data[r.searched:])
	if undecided := end == len(data) || (end == len(data)-1 && data[end] == '\r'); undecided && (!atEOF || len(data) == 0) {
		r.searched = end
		return 0, nil, nil
	}
	r.searched = 0
	if end+1 < len(data) && data[end] == '\r' && data[end+1] == '\n' {
		return end + 2, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

// lineEnd is the index of the first CR or LF, or the length of data. It searches
// a piece at a time, since a file may lack one of the two altogether.
func lineEnd(data []byte) int {
	const pieceBytes = 256
	for start := 0; start < len(data); start += pieceBytes {
		piece := data[start:min(start+pieceBytes, len(data))]
		lf := bytes.IndexByte(piece, '\n')
		if lf >= 0 {
			piece = piece[:lf]
		}
		if cr := bytes.IndexByte(piece, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return len(data)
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

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
