package matio

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// textKind writes a file with so many numbers.
type textKind struct {
	name    string
	numbers int
	write   func(w *bufio.Writer, numbers int, random *rand.Rand)
}

func writeRows(columns int, delimiter, decimal string, format byte, digits int) func(*bufio.Writer, int, *rand.Rand) {
	return func(w *bufio.Writer, numbers int, random *rand.Rand) {
		for i := range numbers {
			after := delimiter
			if (i+1)%columns == 0 {
				after = "\n"
			}
			fmt.Fprint(w, strings.Replace(strconv.FormatFloat(random.NormFloat64(), format, digits, 64), ".", decimal, 1), after)
		}
	}
}

var textKinds = []textKind{
	{"table.csv", 2_100_000, writeRows(1000, ",", ".", 'g', 17)},
	{"savetxt.txt", 1_650_000, writeRows(1000, " ", ".", 'e', 18)},
	{"decimal-comma.csv", 2_100_000, writeRows(1000, ";", ",", 'g', 17)},
	{"column.txt", 3_000_000, writeRows(1, "", ".", 'g', 17)},
	{"digits.txt", 3_000_000, func(w *bufio.Writer, numbers int, random *rand.Rand) {
		for range numbers {
			fmt.Fprintln(w, random.IntN(10))
		}
	}},
	{"coordinate.mtx", 3_900_000, func(w *bufio.Writer, numbers int, random *rand.Rand) {
		fmt.Fprintln(w, banner+"coordinate real general\n", numbers/2000, 2000, numbers)
		for i := range numbers {
			fmt.Fprintf(w, "%d %d %.17g\n", i/2000+1, i%2000+1, random.NormFloat64())
		}
	}},
	{"array.mtx", 4_850_000, func(w *bufio.Writer, numbers int, random *rand.Rand) {
		fmt.Fprintln(w, banner+"array real general\n", numbers/2000, 2000)
		writeRows(1, "", ".", 'e', 16)(w, numbers, random)
	}},
}

// BenchmarkReadText gives the CPU time and the process's peak memory of [Read], at
// two sizes. It fails if the peak is over twice the matrix plus 64 MiB. The files
// are kept in $QRLAB_BENCH_FILES if that is set, for other readers to be timed on.
func BenchmarkReadText(b *testing.B) {
	for _, scale := range []int{1, 10} {
		for _, kind := range textKinds {
			b.Run(fmt.Sprintf("x%d/%s", scale, kind.name), func(b *testing.B) {
				path := filepath.Join(cmp.Or(os.Getenv("QRLAB_BENCH_FILES"), b.TempDir()), fmt.Sprintf("x%d-%s", scale, kind.name))
				size := kind.save(b, path, scale*kind.numbers)
				b.SetBytes(size)
				var spent time.Duration
				var peakMiB float64
				for b.Loop() {
					took, peak := measureRead(b, path, scale*kind.numbers)
					spent, peakMiB = spent+took, max(peakMiB, peak)
				}
				matrixMiB := float64(8*scale*kind.numbers) / (1 << 20)
				b.ReportMetric(spent.Seconds()/float64(b.N), "cpu-s/op")
				b.ReportMetric(float64(size)/1e6, "file-MB")
				b.ReportMetric(matrixMiB, "matrix-MiB")
				b.ReportMetric(peakMiB, "peak-MiB")
				if peakMiB > 2*matrixMiB+64 {
					b.Errorf("a matrix of %.0f MiB took %.0f MiB", matrixMiB, peakMiB)
				}
			})
		}
	}
}

func (k textKind) save(b *testing.B, path string, numbers int) (size int64) {
	file, err := os.Create(path)
	must(b, err)
	defer file.Close()
	w := bufio.NewWriter(file)
	k.write(w, numbers, rand.New(rand.NewPCG(1, 2)))
	must(b, w.Flush())
	info, err := file.Stat()
	must(b, err)
	return info.Size()
}

func measureRead(b *testing.B, path string, numbers int) (cpu time.Duration, peakMiB float64) {
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // starts the peak afresh
	start := cpuTime(b)
	a, err := Read[float64](path)
	cpu = cpuTime(b) - start
	if must(b, err); len(a.Data) != numbers {
		b.Fatalf("read %v, want %d numbers", a.Shape, numbers)
	}
	status, err := os.ReadFile("/proc/self/status")
	must(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB float64
	_, err = fmt.Sscan(peak, &peakKiB)
	must(b, err)
	return cpu, peakKiB / 1024
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
