package notebook

import (
	"encoding/base64"
	"fmt"
	"os"

	"github.com/qrlab/qrlab/internal/atomicfile"
)

// Write saves the notebook, whole or not at all.
func (n *Notebook) Write(path string) error {
	data, err := encode(n)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(path, data)
}

// Pictures returns the PNG images among the outputs, in order.
func (n *Notebook) Pictures() ([][]byte, error) {
	var pictures [][]byte
	for _, cell := range n.Cells {
		for _, output := range cell.Outputs {
			if text, ok := output.Data["image/png"].(string); ok {
				picture, err := base64.StdEncoding.DecodeString(text)
				if err != nil {
					return nil, fmt.Errorf("picture %d is damaged: %w", len(pictures)+1, err)
				}
				pictures = append(pictures, picture)
			}
		}
	}
	return pictures, nil
}

// savePictures writes STEM-01.png and so on, and removes the later ones that an
// earlier run left.
func (n *Notebook) savePictures(stem string) ([]string, error) {
	pictures, err := n.Pictures()
	if err != nil {
		return nil, err
	}
	name := func(i int) string { return fmt.Sprintf("%s-%02d.png", stem, i+1) }
	var paths []string
	for i, picture := range pictures {
		if err := atomicfile.WriteFile(name(i), picture); err != nil {
			return paths, err
		}
		paths = append(paths, name(i))
	}
	for stale := len(pictures); os.Remove(name(stale)) == nil; {
		stale++
	}
	return paths, nil
}
