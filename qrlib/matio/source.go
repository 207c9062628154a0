package matio

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/qrlab/qrlab/internal/hostmem"
)

// maxInflation is the most that DEFLATE, in gzip or zip, can expand its input.
const maxInflation = 1032

// source is the content of a file, or of a member of an archive.
type source struct {
	io.ReaderAt
	size int64 // for gzip, which records none that can be trusted, an upper bound
	// pipe, if set, is all of a text that can be read only once. ReadAt then has just its start.
	pipe io.Reader
}

// openSource opens the file, and looks through gzip.
func (f *File) openSource() (source, error) {
	input := os.Stdin
	if f.path != "-" {
		disk, err := os.Open(f.path)
		if err != nil {
			return source{}, err
		}
		input, f.disk = disk, disk
	}
	info, err := input.Stat()
	switch {
	case err != nil:
		return source{}, err
	case info.IsDir():
		return source{}, errors.New("this is a folder, not a file")
	case info.Mode().IsRegular():
		return gunzip(source{ReaderAt: input, size: info.Size()}), nil
	}
	return openPipe(input, f.config)
}

// openPipe leaves a text in the pipe, to be parsed as it comes. The binary
// formats need random access, so they are read into memory.
func openPipe(input io.Reader, c config) (source, error) {
	pipe := bufio.NewReaderSize(input, readBytes)
	start, err := pipe.Peek(readBytes)
	if errors.Is(err, io.EOF) {
		return gunzip(inMemory(start)), nil
	} else if err != nil {
		return source{}, err
	}
	s := gunzip(inMemory(bytes.Clone(start)))
	if kind, err := sniff(s); err != nil || kind != textFormat {
		content, err := readAll(pipe, c)
		return gunzip(inMemory(content)), err
	}
	s.size, s.pipe = math.MaxInt64, pipe
	if _, gzipped := s.ReaderAt.(*rewinder); gzipped {
		s.pipe, err = gzip.NewReader(pipe)
	}
	return s, damaged(err)
}

func inMemory(content []byte) source {
	return source{ReaderAt: bytes.NewReader(content), size: int64(len(content))}
}

func (s source) reader() io.Reader {
	if s.pipe != nil {
		return s.pipe
	}
	return io.NewSectionReader(s, 0, s.size)
}

// head returns the first n bytes, or all of a shorter source.
func (s source) head(n int) ([]byte, error) {
	head := make([]byte, n)
	n, err := s.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], damaged(err)
}

// fill reads all of p from offset.
func (s source) fill(p []byte, offset int64) error {
	n, err := s.ReadAt(p, offset)
	if n == len(p) && (err == nil || errors.Is(err, io.EOF)) {
		return nil
	}
	return damaged(err)
}

// finish reads a compressed source to its end, which is where its checksum is tested.
func (s source) finish() error {
	if stream, ok := s.ReaderAt.(*rewinder); ok && stream.current != nil {
		if _, err := stream.ReadAt(make([]byte, 1), math.MaxInt64); !errors.Is(err, io.EOF) {
			return damaged(err)
		}
	}
	return nil
}

var errTruncated = errors.New("the file is truncated")

// damaged words the errors of reading and decompressing for a user. It keeps nil.
func damaged(err error) error {
	switch {
	case err == nil, errors.As(err, new(*os.PathError)):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	}
	return fmt.Errorf("the file is damaged: %w", err)
}

// readAll reads input that has to be held whole. It may fill only a part of the
// memory, since it is copied as it grows, and then converted.
func readAll(r io.Reader, c config) ([]byte, error) {
	limit := c.room() / 4
	content, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("a piped binary file or a gzipped .npz is held whole, and there is memory for %s; save it as a plain file", hostmem.Format(float64(limit)))
	}
	return content, damaged(err)
}

func gunzip(s source) source {
	if head, _ := s.head(3); string(head) != "\x1f\x8b\x08" { // an error here comes again in the caller's own read
		return s
	}
	open := func() (io.Reader, error) { return gzip.NewReader(s.reader()) }
	return source{ReaderAt: &rewinder{open: open}, size: s.size * maxInflation}
}

// rewinder gives random access to a stream by starting it again. That is cheap
// for its callers, whose reads go forwards.
type rewinder struct {
	open     func() (io.Reader, error)
	current  io.Reader
	position int64
}

// ReadAt implements io.ReaderAt, for one goroutine.
func (r *rewinder) ReadAt(p []byte, offset int64) (n int, err error) {
	if r.current == nil || offset < r.position {
		stream, err := r.open()
		if err != nil {
			return 0, err
		}
		r.current, r.position = stream, 0
	}
	skipped, err := io.CopyN(io.Discard, r.current, offset-r.position)
	// Unlike io.ReadFull, this loop tells a clean end from a truncated stream.
	for n < len(p) && err == nil {
		var more int
		more, err = r.current.Read(p[n:])
		n += more
	}
	r.position += skipped + int64(n)
	if err != nil {
		r.current = nil
	}
	return n, err
}
