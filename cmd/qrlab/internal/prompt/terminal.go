package prompt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/peterh/liner"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/internal/cuda"
)

// Converse runs the entries that are typed at the process's terminal, with line
// editing, history and completion. An interrupt stops an entry, not the prompt.
func Converse(ctx context.Context, options Options) error {
	s, err := openSession(ctx, options.output())
	if err != nil {
		return err
	}
	defer s.console.Close()
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		before, after := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
		if strings.TrimSpace(before) == "" { // a tab in pasted code
			return before, []string{"    "}, after
		}
		head, words := s.complete(before)
		return head, words, after
	})
	if earlier, err := os.ReadFile(historyPath()); err == nil {
		_, _ = editor.ReadHistory(bytes.NewReader(earlier)) // it keeps the lines before a damaged one
	}
	defer s.saveHistory(editor)

	fmt.Fprintln(options.Stdout, greeting)
	read := func(continued bool) (string, error) {
		prompt := ">>> "
		if continued {
			prompt = "... "
		}
		line, err := editor.Prompt(prompt)
		if errors.Is(err, liner.ErrPromptAborted) {
			return "", errAbandoned
		}
		if strings.TrimSpace(line) != "" {
			editor.AppendHistory(line)
		}
		return line, err
	}
	_, err = s.loop(ctx, read, func(ctx context.Context, text string) error {
		done := make(chan struct{})
		defer close(done)
		go s.passOnInterrupts(interrupts, done)
		return s.obey(ctx, text)
	})
	fmt.Fprintln(options.Stdout)
	return err
}

// passOnInterrupts repeats an interrupt until the entry is done, for the kernel
// ignores one that comes while it compiles.
func (s *session) passOnInterrupts(interrupts <-chan os.Signal, done <-chan struct{}) {
	var again <-chan time.Time
	for {
		select {
		case <-interrupts:
		case <-again:
		case <-done:
			return
		}
		s.console.Interrupt()
		again = time.After(100 * time.Millisecond)
	}
}

// historyPath is empty if the user has no cache folder.
func historyPath() string {
	if cache := cuda.CacheFolder(); cache != "" {
		return filepath.Join(cache, "history")
	}
	return ""
}

func (s *session) saveHistory(editor *liner.State) {
	path := historyPath()
	if path == "" {
		return
	}
	var history bytes.Buffer
	_, _ = editor.WriteHistory(&history) // a buffer takes everything
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), atomicfile.WriteFile(path, history.Bytes())); err != nil {
		s.output.note("the history was not saved: %v", err)
	}
}
