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
	case kind == npzFormat:
		return parseNPZ(s, member, c)
	case kind == safetensorsFormat:
		return parseSafetensors(s, member, c)
	case member != "":
		return array{}, errors.New("only an .npz or safetensors file has named arrays")
	case kind == npyFormat:
		return parseNPY(s)
	}

	content, err := readAll(s.reader(), c)
	if err != nil {
		return array{}, err
	}
	text, err := decodeText(content)
	if err == nil && isMarket(text) {
		return parseMarket(text, c)
	}
	if strings.HasPrefix(text, "version https://git-lfs") {
		return array{}, errors.New("this is a Git LFS pointer; fetch the file with 'git lfs pull'")
	}
	// A damaged file of another format must not pass for a table: without its
	// banner, a Matrix Market file is three tidy columns.
	if promised, ok := formatOfExtension[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))]; ok {
		return array{}, fmt.Errorf("not a %s file: its header is missing, truncated or damaged", promised)
	}
	if err != nil {
		return array{}, err
	}
	return parseTable(text, c)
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
	const listed = 40
	list := printable(strings.Join(names[:min(len(names), listed)], ", "))
	if len(names) > listed {
		list += fmt.Sprintf(" and %d more ('qrlab info FILE' lists all)", len(names)-listed)
	}
	if member == "" {
		return 0, fmt.Errorf("the file holds %d arrays; choose one as FILE:name from %s", len(names), list)
	}
	return 0, fmt.Errorf("no array is named %q; the file holds %s", member, list)
}
