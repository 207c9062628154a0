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
	text    io.Reader
	buffer  []byte
	unseen  []byte // the part of buffer that has not been returned
	hasCR   bool   // whether buffer has one
	longest int    // the most bytes that may be held
	number  int    // of the latest line taken from buffer
	again   []line // what was handed back, to be read first
	failure error  // why text gives no more: io.EOF at its end
}

func newLineReader(content io.Reader, c config) *lineReader {
	text := transform.NewReader(bufio.NewReaderSize(content, readBytes), textunicode.BOMOverride(transform.Nop))
	return &lineReader{text: text, buffer: make([]byte, readBytes), longest: int(max(c.room()/lineShare, readBytes))}
}

// next returns the next line, whose text is valid only until the call after.
// At the end, ask err whether that was the end of the file.
func (r *lineReader) next() (line, bool) {
	if len(r.again) > 0 {
		l := r.again[0]
		r.again = r.again[1:]
		return l, true
	}
	end := r.lineEnd()
	for end >= len(r.unseen)-1 && r.failure == nil { // a last CR may be half of a CRLF
		r.fill()
		end = r.lineEnd()
	}
	if end == len(r.unseen) && (end == 0 || r.err() != nil) {
		return line{}, false
	}
	text, after := unsafe.String(unsafe.SliceData(r.unseen), end), end+1
	if after < len(r.unseen) && r.unseen[end] == '\r' && r.unseen[after] == '\n' {
		after++
	}
	r.unseen = r.unseen[min(after, len(r.unseen)):]
	r.number++
	// Files that were joined keep their byte-order marks, and DOS ends a file with ^Z.
	return line{r.number, strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\x1a")}, true
}

// fill reads more text behind what is unseen, into a larger buffer if need be.
func (r *lineReader) fill() {
	if len(r.unseen) == len(r.buffer) {
		if len(r.buffer) >= r.longest {
			r.unseen, r.failure = nil, r.tooLong(r.number+1)
			return
		}
		r.buffer = make([]byte, min(2*len(r.buffer), r.longest))
	}
	n := copy(r.buffer, r.unseen)
	var err error
	for n < len(r.buffer) && err == nil { // io.ReadFull would not tell a clean end from a truncated stream
		var more int
		more, err = r.text.Read(r.buffer[n:])
		n += more
	}
	r.unseen, r.hasCR, r.failure = r.buffer[:n], bytes.IndexByte(r.buffer[:n], '\r') >= 0, err
	if bytes.IndexByte(r.unseen, 0) >= 0 {
		r.unseen, r.failure = nil, errBinary
	} else if !errors.Is(err, io.EOF) {
		r.failure = damaged(err)
	}
}

// unread hands back cloned lines, which next returns again.
func (r *lineReader) unread(lines []line) { r.again = append(lines, r.again...) }

func (r *lineReader) err() error {
	if errors.Is(r.failure, io.EOF) {
		return nil
	}
	return r.failure
}

func (r *lineReader) tooLong(number int) error {
	return line{number: number}.errorf("there is no memory to split more than %s of text at once; save the matrix as a .npy file", hostmem.Format(float64(r.longest)))
}

// lineEnd is the index of the first CR or LF that is unseen, or else the length
// of what is unseen.
func (r *lineReader) lineEnd() int {
	data := r.unseen
	if !r.hasCR {
		if lf := bytes.IndexByte(data, '\n'); lf >= 0 {
			return lf
		}
		return len(data)
	}
	// A piece at a time, since a file may have no LF at all.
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
