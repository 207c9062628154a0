package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/matio"
)

// factorShards runs every shard of a job, and returns their outputs.
func factorShards(t *testing.T, count int, args ...string) []string {
	var parts []string
	for i := range count {
		parts = append(parts, scratchPath(t, "part.npz"))
		succeed(t, append(slices.Clone(args), "--shard", fmt.Sprintf("%d/%d", i, count), "-o", parts[i])...)
	}
	return parts
}

func expectSameArchive(t *testing.T, got, want string) {
	t.Helper()
	if a, b := describeArchive(t, got), describeArchive(t, want); a != b {
		t.Fatalf("the file holds %s, want %s", a, b)
	}
	names, err := matio.Arrays(want)
	check(t, err)
	for _, name := range names {
		array := load(t, want+":"+name)
		expectArray(t, got+":"+name, array.dims, array.data, 1e-4)
		if kind := load(t, got+":"+name).kind; kind != array.kind {
			t.Errorf("%s is %s, want %s", name, kind, array.kind)
		}
	}
}

func TestChunksAndShardsGiveTheWhole(t *testing.T) {
	input := arrayFile(t, []int{2, 5, 6, 4}, gaussian(240))
	for _, flags := range []string{"", "--mode reduced --pivot --dtype float64"} {
		args := append([]string{"factor", input}, strings.Fields(flags)...)
		whole, pieces := scratchPath(t, "whole.npz"), scratchPath(t, "pieces.npz")
		succeed(t, append(slices.Clone(args), "-o", whole)...)

		if got := succeed(t, append(slices.Clone(args), "--memory", "1K", "-o", pieces)...); !strings.Contains(got.stderr, "10/10") {
			t.Errorf("no progress was shown: %q", got.stderr)
		}
		expectSameArchive(t, pieces, whole)

		for _, count := range []int{1, 3, 12} { // with 12, some shards are empty
			parts := factorShards(t, count, args...)
			slices.Reverse(parts)
			succeed(t, append([]string{"merge", "-o", pieces}, parts...)...)
			expectSameArchive(t, pieces, whole)
		}
	}
}

func TestMergeRefusesWrongParts(t *testing.T) {
	input, out := arrayFile(t, []int{4, 2, 2}, gaussian(16)), scratchPath(t, "out.npz")
	parts := factorShards(t, 2, "factor", input)
	otherData := factorShards(t, 2, "factor", arrayFile(t, []int{4, 2, 2}, gaussian(17)[1:]))
	otherMode := factorShards(t, 2, "factor", input, "--mode", "r")
	refuse(t, exitFailed, "shard 1/2 is missing", "merge", "-o", out, parts[0])
	refuse(t, exitFailed, "both shard 1/2", "merge", "-o", out, parts[1], parts[0], parts[1])
	refuse(t, exitFailed, "different jobs", "merge", "-o", out, parts[0], otherData[1])
	refuse(t, exitFailed, "different jobs", "merge", "-o", out, parts[0], otherMode[1])
	refuse(t, exitFailed, "not the output of", "merge", "-o", out, input)
	refuse(t, exitUsage, "overwrite", "merge", "-o", parts[0], parts[0], parts[1])
	refuse(t, exitUsage, "-o", "merge", parts[0])
}

func TestMergeRefusesAnotherPrecisionOrInput(t *testing.T) {
	data, out := gaussian(16), scratchPath(t, "out.npz")
	input := arrayFile(t, []int{4, 2, 2}, data)
	parts := factorShards(t, 2, "factor", input)
	for _, flags := range []string{"--precision tf32", "--deflation 0.01"} {
		other := factorShards(t, 2, append([]string{"factor", input}, strings.Fields(flags)...)...)
		refuse(t, exitFailed, "--precision or --deflation differs", "merge", "-o", out, parts[0], other[1])
	}
	for matrix := 1; matrix < 4; matrix++ {
		changed := slices.Clone(data)
		changed[4*matrix]++
		other := factorShards(t, 2, "factor", arrayFile(t, []int{4, 2, 2}, changed))
		refuse(t, exitFailed, "inputs differ", "merge", "-o", out, parts[0], other[1])
	}
	// How a shard divides its own work is no difference.
	other := factorShards(t, 2, "factor", input, "--memory", "100", "--threads", "1", "--no-check")
	if got := succeed(t, "merge", "-o", out, parts[0], other[1]); strings.Contains(got.stderr, "warning") {
		t.Errorf("the merge said %q", got.stderr)
	}
}

// Commit 1824962 wrote the .npz files of this folder from its input.npy, by
// 'factor --mode reduced --pivot --shard I/2' and by 'merge'.
func TestReleasedShardsMerge(t *testing.T) {
	const released = "testdata/released/"
	out := scratchPath(t, "out.npz")
	got := succeed(t, "merge", "-o", out, released+"part-1.npz", released+"part-0.npz")
	if !strings.Contains(got.stderr, "2 of the shards") {
		t.Errorf("the merge said %q", got.stderr)
	}
	merged, err := os.ReadFile(out)
	check(t, err)
	want, err := os.ReadFile(released + "merged.npz")
	check(t, err)
	if !bytes.Equal(merged, want) {
		t.Error("the merged file is not the one that the released command wrote")
	}

	// A job that was begun with that commit can be finished with this one.
	parts := factorShards(t, 2, "factor", released+"input.npy", "--mode", "reduced", "--pivot")
	succeed(t, "merge", "-o", out, released+"part-0.npz", parts[1])
	expectSameArchive(t, out, released+"merged.npz")
}
