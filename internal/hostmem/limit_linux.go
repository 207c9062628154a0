package hostmem

import (
	"os"
	"path"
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
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addressSpace) == nil {
		limit = min(limit, addressSpace.Cur)
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there are no groups to ask
	return int64(groupLimit("/sys/fs/cgroup", string(groups), limit))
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
