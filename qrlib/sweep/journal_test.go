package sweep

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// resumeAndAdd opens a results file with this content, appends a record, and
// returns what the file then holds.
func resumeAndAdd(t *testing.T, content string, r Record) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	j, refusal := openJournal(path)
	if refusal == nil {
		defer j.Close()
		if err := j.append(r); err != nil {
			t.Fatal(err)
		}
	}
	after, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(after), refusal
}

func TestAFileThatEndsInNULsIsResumed(t *testing.T) {
	whole, nuls := fixtureText(t), strings.Repeat("\x00", 5000)
	first, second, _ := strings.Cut(whole, "\n")
	for name, c := range map[string]struct{ written, want string }{
		"after a line":      {first + "\n", whole},
		"before a newline":  {first, whole},
		"inside a record":   {first + "\n" + second[:30], whole},
		"and nothing else":  {"", second},
		"inside the first":  {first[:5], second},
		"after a line's CR": {first + "\r", first + "\r\n" + second},
	} {
		if got, err := resumeAndAdd(t, c.written+nuls, fixtureRecords()[1]); err != nil || got != c.want {
			t.Errorf("NULs %s: the file became %q, %v", name, got, err)
		}
	}
}

func TestOtherFilesWithNULsAreLeftAlone(t *testing.T) {
	for content, cause := range map[string]string{
		"\x00\x00\n" + fixtureText(t): "line 1 ends in NUL bytes",
		"\x00\x00" + fixtureText(t):   "line 1: not a record",
		"\x93NUMPY\x01\x00\x00\x00":   "line 1: not a record",
	} {
		got, err := resumeAndAdd(t, content, Record{})
		if err == nil || !strings.Contains(err.Error(), cause) || got != content {
			t.Errorf("got %v, want %q and an unchanged file", err, cause)
		}
	}
}
