package hostmem

import (
	"fmt"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

func systemLimit() int64 {
	limit := uint64(assumed)
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) == nil {
		limit = uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // narrower on 32-bit systems
	}
	var addressSpace syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addressSpace) == nil && addressSpace.Cur < math.MaxInt64 {
		limit = min(limit, heapRoom(addressSpace.Cur, mappedBesidesHeap(), runtime.GOMAXPROCS(0)))
	}
	var data syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) == nil && data.Cur < math.MaxInt64 {
		limit = min(limit, heapRoom(data.Cur, 0, runtime.GOMAXPROCS(0)))
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there are no groups to ask
	return int64(groupLimit("/sys/fs/cgroup", string(groups), limit))
}

// heapRoom is what a limit on mappings leaves for the heap's objects.
func heapRoom(limit, mapped uint64, threads int) uint64 {
	const threadBytes = 72 << 20 // a stack, and an arena of the C library's allocator
	room := limit - min(limit, mapped)
	room -= min(room/2, uint64(threads+1)*threadBytes)
	return room / 4 * 3 // the heap never gives addresses back, and its gaps count
}

// mappedBesidesHeap is the address space that the runtime, the libraries and the
// threads have taken: over a gigabyte, before main begins.
func mappedBesidesHeap() uint64 {
	text, _ := os.ReadFile("/proc/self/statm") // without it, nothing is known to be mapped
	var pages uint64
	_, _ = fmt.Sscan(string(text), &pages)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	mapped := pages * uint64(os.Getpagesize())
	return mapped - min(mapped, stats.HeapSys)
}

// groupLimit lowers limit to that of the process's control groups and their
// ancestors, which is how containers and Slurm ration memory.
func groupLimit(root, groups string, limit uint64) uint64 {
	for line := range strings.Lines(groups) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || (fields[1] != "" && fields[1] != "memory") {
			continue
		}
		file := "memory.max"
		if fields[1] == "memory" { // version 1
			file = "memory.limit_in_bytes"
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := os.ReadFile(path.Join(root, fields[1], group, file))
			if bytes, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
