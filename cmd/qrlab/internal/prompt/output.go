package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// output prints what entries print, and saves what they draw.
type output struct {
	stdout, stderr io.Writer
	charts         string // the folder

	midLine    bool   // the last line of standard output is unfinished
	errorLine  string // the last line of standard error, if it is unfinished
	dumping    bool   // the rest of standard error is the runtime's dump of its stacks
	complained bool   // the entry has written to standard error
	lostChart  bool   // some chart could not be saved
}

func (o *output) Stream(name, text string) {
	if name == "stdout" && text != "" {
		fmt.Fprint(o.stdout, text)
		o.midLine = !strings.HasSuffix(text, "\n")
		return
	}
	for part := range strings.Lines(text) {
		if o.dumping {
			return
		}
		fmt.Fprint(o.stderr, part)
		o.complained, o.errorLine = true, o.errorLine+part
		if strings.HasSuffix(part, "\n") {
			o.dumping = strings.HasPrefix(o.errorLine, "fatal error: ") && os.Getenv("GOTRACEBACK") == ""
			o.errorLine = ""
		}
	}
}

func (o *output) Display(text string, picture []byte) {
	if text != "" {
		o.Stream("stdout", strings.TrimSuffix(text, "\n")+"\n")
	}
	if len(picture) == 0 {
		return
	}
	path, err := o.saveChart(picture)
	if err != nil {
		o.lostChart = true
		o.note("the chart was not saved: %v", err)
		return
	}
	fmt.Fprintln(o.stdout, "Saved as", path)
}

// saveChart takes the first number that no file has.
func (o *output) saveChart(picture []byte) (string, error) {
	if err := os.MkdirAll(o.charts, 0o777); err != nil {
		return "", err
	}
	for number := 1; ; number++ {
		path := filepath.Join(o.charts, fmt.Sprintf("chart-%d.png", number))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.Write(picture)
		return path, errors.Join(err, file.Close())
	}
}

// endEntry finishes a last line, and reports whether the entry wrote to standard error.
func (o *output) endEntry() (complained bool) {
	if o.midLine {
		fmt.Fprintln(o.stdout)
	}
	if o.errorLine != "" {
		fmt.Fprintln(o.stderr)
	}
	complained = o.complained
	o.midLine, o.errorLine, o.dumping, o.complained = false, "", false, false
	return complained
}

func (o *output) note(format string, args ...any) { fmt.Fprintf(o.stderr, format+"\n", args...) }

// silence hears a cell and says nothing.
type silence struct{}

func (silence) Stream(string, string)  {}
func (silence) Display(string, []byte) {}
