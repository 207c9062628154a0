package hostmem

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheTightestControlGroupCounts(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"job/memory.max":                   "4000\n",
		"job/step/memory.max":              "max\n",
		"memory/old/memory.limit_in_bytes": "3000\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]uint64{"0::/job/step\n": 4000, "5:cpu:/job\n4:memory:/old\n": 3000, "0::/free\n": 9000} {
		if got := groupLimit(root, groups, 9000); got != want {
			t.Errorf("%q: limit %d, want %d", groups, got, want)
		}
	}
}
