package gpu

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	kernels "github.com/qrlab/qrlab/cuda"
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// shapeSpread has a shape for each regime that the planner knows.
var shapeSpread = []schedule.Shape{
	{Batch: 70000, M: 2, N: 2}, {Batch: 9000, M: 8, N: 8}, {Batch: 20, M: 32, N: 32}, {Batch: 4000, M: 64, N: 64},
	{Batch: 3, M: 37, N: 100}, {Batch: 40, M: 176, N: 176}, {Batch: 100, M: 301, N: 301}, {Batch: 640, M: 512, N: 512},
	{Batch: 1000, M: 512, N: 32}, {Batch: 64, M: 128, N: 1024}, {Batch: 2, M: 1024, N: 1024}, {Batch: 2, M: 4099, N: 130},
	{Batch: 1, M: 100000, N: 64},
}

// optionSpread has every precision, element type and T builder of a variant, and deflation.
func optionSpread(variant schedule.Variant) []schedule.Options {
	spread := []schedule.Options{{Variant: variant, Element: element.Float64}, {Variant: variant, Deflation: 1e-6}}
	for _, precision := range schedule.Precisions {
		spread = append(spread, schedule.Options{Variant: variant, Precision: precision})
	}
	for _, builder := range schedule.TBuilders {
		spread = append(spread, schedule.Options{Variant: variant, Builder: builder})
	}
	return spread
}

// kernelsOf lists the kernels that factor a shape and, for the default variant,
// those that use the factors. An unsupported combination has none.
func kernelsOf(shape schedule.Shape, options schedule.Options, limits schedule.Limits) (list []cuda.Kernel, err error) {
	jobs := []schedule.Job{{Op: schedule.Factor}}
	if options.Variant == schedule.AutoVariant && options.Precision == "" {
		jobs = append(jobs, schedule.Job{Op: schedule.QR, Columns: shape.K(), Positive: true}, schedule.Job{Op: schedule.Pivot},
			schedule.Job{Op: schedule.Solve, Columns: 2})
	}
	if options.Variant == schedule.HouseholderLookAhead && options.Precision == schedule.Auto { // it has its own way to Q
		jobs = append(jobs, schedule.Job{Op: schedule.QR, Columns: shape.K()})
	}
	for _, j := range jobs {
		s, err := schedule.PlanJob(j, shape, options, limits)
		if errors.Is(err, schedule.ErrUnsupported) {
			continue
		} else if err != nil {
			return nil, err
		}
		needs, err := Inspect(s, Config{})
		if err != nil {
			return nil, err
		}
		for _, l := range needs.Grids {
			if l.Shared > limits.SharedPerBlock {
				return nil, fmt.Errorf("%v takes %d bytes of shared memory", l.Kernel, l.Shared)
			}
		}
		list = append(list, needs.Kernels...)
	}
	return list, nil
}

// reachedKernels lowers whatever the planner accepts for a device, and returns
// the kernels by file.
func reachedKernels(t *testing.T, limits schedule.Limits) map[string][]cuda.Kernel {
	t.Helper()
	byFile, seen := map[string][]cuda.Kernel{}, map[string]bool{}
	for _, entry := range schedule.Registry() {
		for _, options := range optionSpread(entry.Name) {
			for _, shape := range shapeSpread {
				list, err := kernelsOf(shape, options, limits)
				if err != nil {
					t.Errorf("%s, %v, %+v: %v", limits.Name, shape, options, err)
					break
				}
				for _, k := range list {
					if !seen[k.String()] {
						seen[k.String()], byFile[k.File] = true, append(byFile[k.File], k)
					}
				}
			}
		}
	}
	return byFile
}

// unplannedFiles lists the kernel files that no schedule reaches.
func unplannedFiles(t *testing.T, reached map[string][]cuda.Kernel) []string {
	t.Helper()
	files, err := fs.Glob(kernels.Sources, "*/*.cu")
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(files, func(file string) bool { return reached[file] != nil })
}

// goSources is the text of the library, without its tests and the planner,
// whose registry names kernel files too.
func goSources(t *testing.T) string {
	t.Helper()
	var text strings.Builder
	tree := os.DirFS("../..")
	err := fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "internal/schedule") {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		text.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestEveryScheduleLowers(t *testing.T) {
	for _, target := range []string{"a100", "rtx4090", "t4"} {
		reachedKernels(t, schedule.Profiles[target])
	}
}

// The generator, the checker and the custom panel have kernels outside these jobs.
// Those must at least be named by the code that launches them.
func TestEveryKernelFileIsUsed(t *testing.T) {
	reached := reachedKernels(t, schedule.Profiles["h100"])
	for _, entry := range schedule.Registry() {
		for _, file := range entry.Sources {
			if strings.HasSuffix(file, ".cu") && reached[file] == nil {
				t.Errorf("variant %s lists %s, which no schedule reaches", entry.Name, file)
			}
		}
	}
	if _, err := os.Stat("frame.go"); err != nil {
		t.Skip("the rest needs the Go sources")
	}
	sources := goSources(t)
	for _, file := range unplannedFiles(t, reached) {
		if !strings.Contains(sources, `"`+file+`"`) {
			t.Errorf("nothing launches %s", file)
		}
	}
}

// specialisationsPerFile, for each architecture, keeps a cold run to minutes.
const specialisationsPerFile = 2

// mostNovel picks the specialisations with the most defines not yet covered.
func mostNovel(all []cuda.Kernel, covered map[string]bool) (picked []cuda.Kernel) {
	novelty := func(k cuda.Kernel) (n int) {
		for _, d := range k.Defines {
			if !covered[k.File+d] {
				n++
			}
		}
		return n
	}
	for len(picked) < specialisationsPerFile {
		best := slices.MaxFunc(all, func(a, b cuda.Kernel) int { return novelty(a) - novelty(b) })
		if len(picked) > 0 && novelty(best) == 0 {
			break
		}
		picked = append(picked, best)
		for _, d := range best.Defines {
			covered[best.File+d] = true
		}
	}
	return picked
}

// Every file is compiled for every architecture that runs it, in a few
// specialisations each, or in all that are reached when QRLAB_COMPILE_ALL is 1.
func TestEveryKernelCompiles(t *testing.T) {
	if os.Getenv("QRLAB_REQUIRE_NVRTC") != "1" {
		t.Skip("it takes minutes on a cold cache; set QRLAB_REQUIRE_NVRTC=1")
	}
	gputest.RequireNVRTC(t)
	covered := map[string]bool{}
	var unplanned []string
	for _, target := range []string{"h100", "a100", "b200", "t4"} {
		limits := schedule.Profiles[target]
		if _, err := cuda.CompilerVersion(limits.Capability); err != nil && target == "b200" {
			t.Run(target, func(t *testing.T) { t.Skip(err) })
			continue
		}
		reached := reachedKernels(t, limits)
		if target == "h100" { // which runs every kernel
			unplanned = unplannedFiles(t, reached)
		}
		for _, file := range unplanned {
			reached[file] = []cuda.Kernel{{File: file, Defines: []string{"REAL=float"}}, {File: file, Defines: []string{"REAL=double"}}}
		}
		for _, file := range slices.Sorted(maps.Keys(reached)) {
			list := reached[file]
			if os.Getenv("QRLAB_COMPILE_ALL") != "1" {
				list = mostNovel(list, covered)
				if target == "t4" { // one shows whether the file needs newer instructions
					list = list[:1]
				}
			}
			t.Run(target+"/"+file, func(t *testing.T) {
				t.Parallel()
				if err := cuda.Precompile(t.Context(), limits.Capability, list); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
