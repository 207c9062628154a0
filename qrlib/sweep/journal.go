package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// journal is a results file that grows a record at a time.
type journal struct {
	file    *os.File // nil if there is none
	earlier map[measurement]Record
}

// openJournal opens or creates a results file, and reads what it holds. It
// changes no file that is not one.
func openJournal(path string) (*journal, error) {
	j := &journal{earlier: map[measurement]Record{}}
	if path == "" {
		return j, nil
	}
	var err error
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, err
	}
	if err := j.resume(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot add records to %s: %w", path, err), j.Close())
	}
	return j, nil
}

// resume reads the records, and leaves the file ending in a whole line.
func (j *journal) resume() error {
	if info, err := j.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err // a pipe or a terminal has no past
	}
	var seen bytes.Buffer
	records, err := Read(io.TeeReader(j.file, &seen))
	if err != nil {
		return err
	}
	text := trimUnwritten(seen.Bytes())
	if bytes.HasSuffix(text, []byte("]")) && !isTorn(lastLine(text)) {
		return errors.New("it holds a JSON array, not JSON Lines")
	}
	for _, r := range Merge(records) {
		j.earlier[r.measurement()] = r
	}
	if last := lastLine(text); isTorn(last) {
		return os.Truncate(j.file.Name(), int64(len(text)-len(last)))
	}
	written, _, crashed := bytes.Cut(seen.Bytes(), []byte{0})
	if crashed {
		err = os.Truncate(j.file.Name(), int64(len(written)))
	}
	if err == nil && len(text) > 0 && !bytes.HasSuffix(written, []byte("\n")) {
		_, err = j.file.WriteString("\n")
	}
	return err
}

func lastLine(text []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(text[bytes.LastIndexByte(text, '\n')+1:], []byte(byteOrderMark)))
}

// append adds a record in one write.
func (j *journal) append(r Record) error {
	if j.file == nil {
		return nil
	}
	return Write(j.file, []Record{r})
}

func (j *journal) Close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}
