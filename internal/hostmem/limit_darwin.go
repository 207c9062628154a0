package hostmem

import "golang.org/x/sys/unix"

func systemLimit() int64 {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumed
	}
	return int64(bytes)
}
