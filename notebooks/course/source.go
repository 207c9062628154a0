package course

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/qrlab/qrlab/notebooks/lab"
	"github.com/qrlab/qrlab/qrlib"
)

// Excerpt returns part of a kernel file under cuda/: the function or loop that
// opens on the first line containing the words, with the comments above it.
func Excerpt(file, words string) (string, error) {
	source, err := qrlib.KernelSource(file)
	if err != nil {
		return "", err
	}
	lines := strings.Split(source, "\n")
	code := func(line string) string { before, _, _ := strings.Cut(line, "//"); return before }
	opening := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(code(line), words) })
	if opening < 0 {
		return "", fmt.Errorf("cuda/%s has no line with %q", file, words)
	}
	start := opening
	for start > 0 && introduces(lines[start-1]) {
		start--
	}
	indent := strings.Repeat(" ", len(lines[opening])-len(strings.TrimLeft(lines[opening], " ")))
	var excerpt strings.Builder
	for i, depth, opened := start, 0, false; i < len(lines) && (!opened || depth > 0); i++ {
		depth += strings.Count(code(lines[i]), "{") - strings.Count(code(lines[i]), "}")
		opened = opened || strings.Contains(code(lines[i]), "{")
		fmt.Fprintln(&excerpt, strings.TrimPrefix(lines[i], indent))
	}
	return excerpt.String(), nil
}

func introduces(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#pragma unroll") || (strings.HasPrefix(line, "template") && strings.HasSuffix(line, ">"))
}

// ShowCode displays an [Excerpt] under the cell, or ends the cell with the reason why not.
func ShowCode(file, words string) {
	excerpt, err := Excerpt(file, words)
	lab.Check(err)
	gonbui.DisplayMarkdown(fmt.Sprintf("From `cuda/%s`:\n```cpp\n%s```\n", file, excerpt))
	gonbui.Sync()
}
