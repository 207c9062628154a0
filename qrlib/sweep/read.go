package sweep

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLineBytes bounds one record, a long profile included.
const maxLineBytes = 64 << 20

// Read reads records in JSON Lines, or the JSON array that `qrlab bench --json`
// prints. It passes over blank lines, and over a last line that was cut short or
// ends in NUL bytes, as a crash may leave it. Any other damage is an error that
// gives the line, and comes with the records before it.
func Read(r io.Reader) ([]Record, error) {
	records, _, err := read(r)
	return records, err
}

// read is Read, and also gives the damage to the last line that it passed over.
func read(r io.Reader) (records []Record, torn, err error) {
	in := afterByteOrderMark(r)
	if startsArray(in) {
		records, err = readArray(in)
		return records, nil, err
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if torn != nil {
			return records, nil, torn
		}
		if written := trimUnwritten(line); len(written) < len(line) {
			line, torn = written, fmt.Errorf("line %d ends in NUL bytes", number)
		}
		record, err := parseRecord(line)
		switch {
		case err == nil:
			records = append(records, record)
		case len(line) == 0:
		case isTorn(line):
			torn = fmt.Errorf("line %d is cut short", number)
		default:
			return records, nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return records, nil, fmt.Errorf("a line is longer than %d MiB: not a results file", maxLineBytes>>20)
	}
	return records, torn, lines.Err()
}

const byteOrderMark = "\xef\xbb\xbf"

func afterByteOrderMark(r io.Reader) *bufio.Reader {
	in := bufio.NewReader(r)
	if start, _ := in.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = in.Discard(len(start))
	}
	return in
}

// trimUnwritten drops the white space and NUL bytes at the end of a text. A crash
// leaves NULs where the file had grown but its data had not reached the disk.
func trimUnwritten(text []byte) []byte { return bytes.TrimRight(text, " \t\r\n\x00") }

func startsArray(in *bufio.Reader) bool {
	start, _ := in.Peek(64)
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("["))
}

func readArray(in io.Reader) ([]Record, error) {
	var items []json.RawMessage
	decoder := json.NewDecoder(in)
	if err := decoder.Decode(&items); err != nil {
		return nil, fmt.Errorf("not an array of records: %w", err)
	}
	var records []Record
	for i, item := range items {
		record, err := parseRecord(item)
		if err != nil {
			return records, fmt.Errorf("item %d: %w", i+1, err)
		}
		records = append(records, record)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return records, errors.New("text follows the array of records")
	}
	return records, nil
}

func parseRecord(text []byte) (Record, error) {
	// The version comes first: a later one may give the other fields new types.
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return Record{}, fmt.Errorf("not a record: %w", err)
	}
	switch {
	case head.Version < 1:
		return Record{}, errors.New("not a record: it has no version")
	case head.Version > FormatVersion:
		return Record{}, fmt.Errorf("the record has format version %d, and this qrlab reads up to %d: upgrade it", head.Version, FormatVersion)
	}
	var record Record
	if err := json.Unmarshal(text, &record); err != nil {
		return Record{}, fmt.Errorf("not a record: %w", err)
	}
	return record, nil
}

// isTorn reports whether the line is the beginning of a record, and no more.
func isTorn(line []byte) bool {
	const opening = `{"version":`
	if !bytes.HasPrefix(line, []byte(opening[:min(len(line), len(opening))])) {
		return false
	}
	var value json.RawMessage
	return errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(&value), io.ErrUnexpectedEOF)
}

// ReadFile reads a results file as Read does.
func ReadFile(path string) ([]Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	records, err := Read(file)
	if err != nil {
		return records, fmt.Errorf("%s: %w", path, err)
	}
	return records, nil
}

// Load reads a results file or, if the name ends in .csv, a table as [ReadCSV] does,
// with the file's name for the implementation. The warning, if there is one,
// tells of a damaged last line, which [ReadFile] passes over.
func Load(path string) (records []Record, warning string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }()
	in, extension := afterByteOrderMark(file), filepath.Ext(path)
	var torn error
	// `qrlab bench -o` writes JSON Lines under any name.
	if start, _ := in.Peek(1); strings.EqualFold(extension, ".csv") && string(start) != "{" {
		records, err = ReadCSV(in, strings.TrimSuffix(filepath.Base(path), extension))
	} else if records, torn, err = read(in); torn != nil {
		warning = torn.Error() + ", as a crash may leave it; the whole records are read"
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return records, warning, err
}

// Write writes records in JSON Lines.
func Write(w io.Writer, records []Record) error {
	encoder := json.NewEncoder(w)
	for _, r := range records {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	return nil
}

// measurement identifies what a record is a measurement of.
type measurement struct {
	Case
	device, label string
}

func (r Record) measurement() measurement { return measurement{r.Case, r.Device, r.RunLabel} }

// Merge joins sets of records, such as the shards of a sweep. Of several
// records of one case on one model of device under one label, the last takes the
// place of the first, except that one that did not run never replaces one that did.
func Merge(sets ...[]Record) []Record {
	var merged []Record
	place := map[measurement]int{}
	for _, r := range slices.Concat(sets...) {
		key := r.measurement()
		switch i, seen := place[key]; {
		case !seen:
			place[key] = len(merged)
			merged = append(merged, r)
		case r.Ran() || !merged[i].Ran():
			merged[i] = r
		}
	}
	return merged
}
