package matio

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// parseNPZ opens one .npy member of a zip archive.
func parseNPZ(s source, member string, c config) (array, error) {
	files, names, err := npzMembers(s, c)
	if err != nil {
		return array{}, err
	}
	i, err := choose(names, member)
	if bare, cut := strings.CutSuffix(member, ".npy"); err != nil && cut {
		i, err = choose(names, bare)
	}
	if err != nil {
		return array{}, err
	}
	// Even a stored member is read as a stream, which tests its checksum.
	file := files[i]
	open := func() (io.Reader, error) { return file.Open() }
	most := min(file.CompressedSize64, uint64(s.size))
	if file.Method != zip.Store {
		most *= maxInflation
	}
	return parseNPY(source{ReaderAt: &rewinder{open: open}, size: int64(min(file.UncompressedSize64, most))})
}

func npzMembers(s source, c config) (files []*zip.File, names []string, err error) {
	if _, gzipped := s.ReaderAt.(*rewinder); gzipped { // a zip archive is read from its end
		content, err := readAll(s.reader(), c)
		if err != nil {
			return nil, nil, err
		}
		s = inMemory(content)
	}
	archive, err := zip.NewReader(s, s.size)
	if err != nil {
		return nil, nil, fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	for _, file := range archive.File {
		if name, ok := strings.CutSuffix(file.Name, ".npy"); ok && !strings.HasPrefix(name, "__MACOSX/") {
			files, names = append(files, file), append(names, name)
		}
	}
	if len(files) == 0 && len(archive.File) > 0 {
		return nil, nil, errors.New("this zip archive holds no .npy arrays; save a spreadsheet as CSV, and a torch tensor as .npy or safetensors")
	}
	return files, names, nil
}
