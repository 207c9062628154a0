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
	var err error
	switch format {
	case "png":
		err = f.writePNG(w)
	case "svg":
		_, err = render(f, vgsvg.New).WriteTo(w)
	case "pdf":
		_, err = render(f, newPDF).WriteTo(w)
	default:
		err = fmt.Errorf("unknown picture format %q; choose png, svg or pdf", format)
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
