package matio

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// format is a kind of file, named as in a message.
type format string

const (
	npyFormat         format = "NumPy .npy"
	npzFormat         format = "NumPy .npz"
	safetensorsFormat format = "safetensors"
	marketFormat      format = "Matrix Market"
	textFormat        format = "text"
)

var formatOfExtension = map[string]format{
	".npy": npyFormat, ".npz": npzFormat, ".safetensors": safetensorsFormat, ".mtx": marketFormat,
}

// sniff knows a binary format by its first bytes.
func sniff(s source) (format, error) {
	head, err := s.head(9)
	switch {
	case err != nil:
		return "", err
	case len(head) == 0:
		return "", errors.New("the file is empty")
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return npyFormat, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return npzFormat, nil
	case len(head) == 9 && head[8] == '{' && head[7] == 0 && head[6] == 0:
		return safetensorsFormat, nil
	}
	return textFormat, nil
}

// parse finds the format of a file and reads its header, or all of a text.
func parse(s source, path, member string, c config) (array, error) {
	kind, err := sniff(s)
	if err != nil {
		return array{}, err
	}
	switch {
	case kind != textFormat && c.picks != nil:
		return array{}, errNoColumns
	case kind == npzFormat:
		return parseNPZ(s, member, c)
	case kind == safetensorsFormat:
		return parseSafetensors(s, member, c)
	case member != "":
		return array{}, errors.New("only an .npz or safetensors file has named arrays")
	case kind == npyFormat:
		return parseNPY(s)
	}
	return parseText(newLineReader(s.reader(), c), s.size, path, c)
}

var errNoColumns = errors.New("--columns picks from a table of text, and this is not one")

// parseText reads a Matrix Market file or a table, of at most size bytes.
func parseText(lines *lineReader, size int64, path string, c config) (array, error) {
	var start []line // up to the first that is not blank
	var first line
	for strings.TrimSpace(first.text) == "" && len(start) < headRows {
		l, ok := lines.next()
		if !ok {
			break
		}
		first = l.clone()
		start = append(start, first)
	}
	switch promised, named := formatOfExtension[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))]; {
	case isMarket(first.text) && c.picks != nil:
		return array{}, errNoColumns
	case isMarket(first.text):
		return parseMarket(first, lines, size, c)
	case strings.HasPrefix(first.text, "version https://git-lfs"):
		return array{}, errors.New("this is a Git LFS pointer; fetch the file with 'git lfs pull'")
	case lines.err() != nil && !errors.Is(lines.err(), errBinary):
		return array{}, lines.err()
	case named:
		// A damaged file of another format must not pass for a table: without its
		// banner, a Matrix Market file is three tidy columns.
		return array{}, fmt.Errorf("not a %s file: its header is missing, truncated or damaged", promised)
	}
	lines.unread(start)
	return parseTable(lines, c)
}

func listArrays(s source, c config) ([]string, error) {
	kind, err := sniff(s)
	switch kind {
	case npzFormat:
		_, names, err := npzMembers(s, c)
		return names, err
	case safetensorsFormat:
		_, names, _, err := safetensorsHeader(s, c)
		return names, err
	}
	return nil, err
}

// choose finds the array that the user named, or the only one.
func choose(names []string, member string) (int, error) {
	if i := slices.Index(names, member); i >= 0 {
		return i, nil
	}
	if len(names) == 0 {
		return 0, errors.New("the file holds no arrays")
	}
	if len(names) == 1 && member == "" {
		return 0, nil
	}
	list := listNames(names)
	if len(names) > listedNames {
		list += " ('qrlab info FILE' lists all)"
	}
	if member == "" {
		return 0, fmt.Errorf("the file holds %d arrays; choose one as FILE:name from %s", len(names), list)
	}
	return 0, fmt.Errorf("no array is named %q; the file holds %s", member, list)
}

// listedNames is the most names that a message gives.
const listedNames = 40

func listNames(names []string) string {
	list := printable(strings.Join(names[:min(len(names), listedNames)], ", "))
	if len(names) > listedNames {
		list += fmt.Sprintf(" and %d more", len(names)-listedNames)
	}
	return list
}
