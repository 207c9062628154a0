package plots

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/qrlab/qrlab/internal/atomicfile"
)

// Write encodes the figure in a format: "png", "svg" or "pdf".
func (f *Figure) Write(w io.Writer, format string) error {
	if format != "png" && format != "svg" && format != "pdf" {
		return fmt.Errorf("unknown picture format %q; choose png, svg or pdf", format)
	}
	if format == "png" {
		return f.writePNG(w)
	}
	l, err := f.layOut()
	if err != nil {
		return err
	}
	if format == "svg" {
		_, err = drawVector(l, vgsvg.New).WriteTo(w)
	} else {
		_, err = drawVector(l, newPDF).WriteTo(w)
	}
	return err
}

// Save writes the figure in the format that the path's extension names. A
// failure leaves an earlier file of that name as it was.
func (f *Figure) Save(path string) error {
	var data bytes.Buffer
	if err := f.Write(&data, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.WriteFile(path, data.Bytes())
}
