package cuda

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"
)

func TestKeyFollowsExactlyWhatIsCompiled(t *testing.T) {
	type inputs struct {
		tree       fstest.MapFS
		kernel     Kernel
		capability int
		version    string
	}
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	keyAfter := func(change func(*inputs)) string {
		in := inputs{fstest.MapFS{
			"k.cu": file(`#include "lib/a.cuh"`), "lib/a.cuh": file(` # include "lib/b.cuh"`),
			"lib/b.cuh": file(`#include "lib/a.cuh"`), "lib/unused.cuh": file(""),
		}, Kernel{File: "k.cu", Entry: "k", Defines: []string{"N=1"}}, 90, "13.0"}
		change(&in)
		j, err := in.kernel.job(in.tree, in.capability)
		if err != nil {
			t.Fatal(err)
		}
		return j.key(in.version)
	}
	base := keyAfter(func(*inputs) {})
	for name, c := range map[string]struct {
		change  func(*inputs)
		matters bool
	}{
		"source":          {func(in *inputs) { in.tree["k.cu"] = file("#include \"lib/a.cuh\"\n//") }, true},
		"indirect header": {func(in *inputs) { in.tree["lib/b.cuh"] = file("") }, true},
		"define":          {func(in *inputs) { in.kernel.Defines = []string{"N=2"} }, true},
		"capability":      {func(in *inputs) { in.capability = 80 }, true},
		"compiler":        {func(in *inputs) { in.version = "12.8" }, true},
		"unused header":   {func(in *inputs) { in.tree["lib/unused.cuh"] = file("//") }, false},
		"entry":           {func(in *inputs) { in.kernel.Entry = "other" }, false},
	} {
		if changed := keyAfter(c.change) != base; changed != c.matters {
			t.Errorf("another %s: key changed = %v", name, changed)
		}
	}
}

func TestDamagedCacheFileIsIgnored(t *testing.T) {
	cache, cubin := diskCache(t.TempDir()), []byte("a compiled kernel")
	for _, key := range []string{"key", "other"} {
		if err := cache.store(key, cubin); err != nil {
			t.Fatal(err)
		}
	}
	if got := cache.load("key"); !bytes.Equal(got, cubin) {
		t.Fatalf("loaded %q", got)
	}
	whole, _ := os.ReadFile(cache.path("key"))
	other, _ := os.ReadFile(cache.path("other"))
	for name, data := range map[string][]byte{
		"empty": nil, "truncated": whole[:len(whole)-1], "altered": append([]byte("A"), whole[1:]...), "another key's": other,
	} {
		if err := os.WriteFile(cache.path("key"), data, 0o644); err != nil {
			t.Fatal(err)
		}
		if got := cache.load("key"); got != nil {
			t.Errorf("%s file gave %q", name, got)
		}
	}
}

func TestCacheFileIsAlwaysWholeUnderRivalWriters(t *testing.T) {
	cache := diskCache(filepath.Join(t.TempDir(), "not", "yet"))
	var group sync.WaitGroup
	for writer := range 8 {
		group.Go(func() {
			for range 20 {
				if err := cache.store("key", bytes.Repeat([]byte{byte(writer)}, 50000+writer)); err != nil {
					t.Error(err)
				}
				if cache.load("key") == nil {
					t.Error("a reader saw a partial file")
				}
			}
		})
	}
	group.Wait()
	if files, _ := os.ReadDir(string(cache)); len(files) != 1 {
		t.Errorf("the cache holds %v", files)
	}
}
