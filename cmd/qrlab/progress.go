package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// newProgress starts a bar of total units on standard error. On a terminal it
// redraws in place and disappears when finished; in a log it adds a line every
// few seconds. Call Exit on it when the work ends early.
func newProgress(cmd *cobra.Command, total int, description string) *progressbar.ProgressBar {
	out := cmd.ErrOrStderr()
	options := []progressbar.Option{
		progressbar.OptionSetDescription(description),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(30),
	}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options = append(options, progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	} else {
		out = lineWriter{out}
		options = append(options, progressbar.OptionThrottle(5*time.Second))
	}
	return progressbar.NewOptions(total, append(options, progressbar.OptionSetWriter(out))...)
}

// lineWriter turns each redraw of a bar into a line of its own.
type lineWriter struct{ out io.Writer }

func (w lineWriter) Write(p []byte) (int, error) {
	if line := bytes.TrimSpace(p); len(line) > 0 {
		if _, err := fmt.Fprintf(w.out, "%s\n", line); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
