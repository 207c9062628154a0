package cuda

import (
	"cmp"
	"fmt"
	"testing"
)

// BenchmarkSingleLaunch compares the two ways to run one short kernel again and
// again: directly, and as a graph of one node.
func BenchmarkSingleLaunch(b *testing.B) {
	d, err := Open(0)
	if err != nil {
		b.Skip(err)
	}
	spin := Kernel{Entry: "spin", Source: `extern "C" __global__ void spin(long long cycles) { for (long long start = clock64(); clock64() - start < cycles;); }`}
	for _, cycles := range []int64{0, 6000, 16000} {
		for _, way := range []string{"direct", "graph"} {
			b.Run(fmt.Sprintf("%d cycles/%s", cycles, way), func(b *testing.B) {
				e, err := NewExecutable(b.Context(), d, 0, func(r *Recorder, _ int) { r.Launch(Launch{Kernel: spin, Args: []any{cycles}}) })
				if err != nil {
					b.Fatal(err)
				}
				defer e.Close()
				if way == "graph" {
					var r *replay
					if r, err = e.replayFor(b.Context(), 0); err == nil {
						r.graph, err = d.captureLanes(r.recording, &r.addresses, 0)
					}
				}
				b.ResetTimer()
				for range b.N { // not b.Loop, which would stop the clock before the wait
					err = cmp.Or(err, e.Enqueue(0, e.own))
				}
				if err := cmp.Or(err, d.Wait(e.own)); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
