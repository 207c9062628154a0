package prompt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"
)

// Options say where a prompt writes.
type Options struct {
	Stdout, Stderr io.Writer
	// Charts is the folder in which charts are saved.
	Charts string
}

func (o Options) output() *output {
	return &output{stdout: o.Stdout, stderr: o.Stderr, charts: o.Charts}
}

// Script runs the entries of a text, with no greeting or prompt. It goes on after
// one that fails, and counts those in its error.
func Script(ctx context.Context, in io.Reader, options Options) error {
	// These signals would end the process, and leave the kernel behind.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGPIPE, syscall.SIGHUP)
	defer stop()
	s, err := openSession(ctx, options.output())
	if err != nil {
		return err
	}
	defer s.console.Close()
	lines := bufio.NewReader(in)
	failures, err := s.loop(ctx, func(bool) (string, error) {
		line, err := lines.ReadString('\n')
		if line != "" {
			return strings.TrimRight(line, "\r\n"), nil
		}
		return "", err
	}, s.obey)
	switch {
	case err != nil:
		return err
	case failures == 1:
		return errors.New("1 entry failed")
	case failures > 1:
		return fmt.Errorf("%d entries failed", failures)
	case s.output.lostChart:
		return errors.New("a chart was not saved")
	}
	return nil
}

// lineReader gives the first line of an entry, or one that continues it.
type lineReader func(continued bool) (string, error)

// errAbandoned is a lineReader's way to drop the entry so far.
var errAbandoned = errors.New("the entry was abandoned")

// loop obeys entries until the input ends.
func (s *session) loop(ctx context.Context, read lineReader, obey func(context.Context, string) error) (failures int, err error) {
	for {
		text, err := readEntry(ctx, read)
		if errors.Is(err, io.EOF) {
			return failures, nil
		} else if err != nil {
			return failures, err
		}
		switch err := obey(ctx, text); {
		case err == nil:
		case errors.Is(err, io.EOF):
			return failures, nil
		case errors.As(err, new(kernelError)):
			return failures, err
		case errors.Is(err, errReported):
			failures++
		default:
			failures++
			s.output.note("%v", err)
		}
	}
}

func (s *session) obey(ctx context.Context, text string) error {
	if isCommand(text) {
		return s.command(ctx, text)
	}
	return s.evaluate(ctx, text)
}

func isCommand(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), ":") }

// readEntry reads lines until they make a whole entry, or one that cannot become whole.
func readEntry(ctx context.Context, read lineReader) (string, error) {
	var lines []string
	for {
		line, err := readUnlessDone(ctx, read, len(lines) > 0)
		switch {
		case errors.Is(err, errAbandoned), err == nil && lines == nil && strings.TrimSpace(line) == "":
			lines = nil
			continue
		case errors.Is(err, io.EOF) && lines != nil:
			return strings.Join(lines, "\n"), nil
		case err != nil:
			return "", err
		}
		lines = append(lines, line)
		text := strings.Join(lines, "\n")
		if _, err := parseEntry(text); isCommand(text) || !errors.As(err, new(unfinished)) {
			return text, nil
		}
	}
}

// readUnlessDone does not wait for a line once the context has ended.
func readUnlessDone(ctx context.Context, read lineReader, continued bool) (string, error) {
	type result struct {
		line string
		err  error
	}
	results := make(chan result, 1)
	go func() {
		line, err := read(continued)
		results <- result{line, err}
	}()
	select {
	case r := <-results:
		return r.line, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
