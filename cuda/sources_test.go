package cuda_test

import (
	_ "embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	kernels "github.com/qrlab/qrlab/cuda"
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
)

//go:embed README.md
var index string

// releasedPaths lists the files that the first release had.
//
//go:embed testdata/released_paths.txt
var releasedPaths string

func TestTheIndexListsExactlyTheFiles(t *testing.T) {
	files, err := fs.Glob(kernels.Sources, "*/*")
	if err != nil {
		t.Fatal(err)
	}
	row, quoted := regexp.MustCompile(`(?m)^\|([^|]*)\|([^|]*)\|`), regexp.MustCompile("`([^`]+)`")
	var listed []string
	folder := ""
	for _, cells := range row.FindAllStringSubmatch(index, -1) {
		if name := quoted.FindStringSubmatch(cells[1]); name != nil {
			folder = name[1]
		}
		for _, name := range quoted.FindAllStringSubmatch(cells[2], -1) {
			listed = append(listed, folder+name[1])
		}
	}
	for _, file := range files {
		if !slices.Contains(listed, file) {
			t.Errorf("README.md does not list %s", file)
		}
	}
	for _, file := range listed {
		if !slices.Contains(files, file) {
			t.Errorf("README.md lists %s, which does not exist", file)
		}
	}
}

func TestEveryReleasedPathHasItsSource(t *testing.T) {
	for _, path := range strings.Fields(releasedPaths) {
		if text, err := qrlib.KernelSource(path); err != nil || !strings.HasPrefix(text, "//") {
			t.Errorf("%s: %.20q, %v", path, text, err)
		}
	}
}

// A header must be found by both its paths, and be read only once.
func TestOldAndNewHeaderPathsWorkTogether(t *testing.T) {
	gputest.RequireNVRTC(t)
	tile := []string{"TILE_ROWS=8", "TILE_COLUMNS=8", "ROW_LANES=1", "COLUMN_GROUPS=8", "STAGE=2", "THREADS=128", "STAGING=0"}
	strip := []string{"MODE=fp16x3", "TILES=1", "RUN=4"}
	defines := map[string][]string{
		"lib/tile.cuh": tile, "lib/tile_memory.cuh": tile,
		"lib/strip.cuh": strip, "lib/strip_fp32.cuh": strip, "lib/strip_memory.cuh": strip,
		"cholesky/crew.cuh": {"WIDTH=64"}, "cholesky/t_factor.cuh": {"WIDTH=64"},
	}
	var list []cuda.Kernel
	for _, old := range strings.Fields(releasedPaths) {
		present := kernels.PresentPath(old)
		if present == old || !strings.HasSuffix(old, ".cuh") {
			continue
		}
		for _, order := range [][2]string{{old, present}, {present, old}} {
			source := `#include "` + order[0] + "\"\n" + `#include "` + order[1] + "\"\n" + `extern "C" __global__ void custom_panel() {}`
			list = append(list, cuda.Kernel{Source: source, Entry: "custom_panel", Defines: defines[old]})
		}
	}
	if len(list) == 0 {
		t.Fatal("no header has moved")
	}
	if err := cuda.Precompile(t.Context(), 90, list); err != nil {
		t.Error(err)
	}
}
