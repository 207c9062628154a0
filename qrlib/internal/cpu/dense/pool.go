package dense

import "sync"

// pools maps a nil *S to the sync.Pool of S.
var pools sync.Map

func poolOf[S any]() *sync.Pool {
	entry, ok := pools.Load((*S)(nil))
	if !ok {
		entry, _ = pools.LoadOrStore((*S)(nil), new(sync.Pool))
	}
	pool, _ := entry.(*sync.Pool)
	return pool
}

// Take returns an S that an earlier call released, with its buffers, or a new one.
func Take[S any]() *S {
	if s, ok := poolOf[S]().Get().(*S); ok {
		return s
	}
	return new(S)
}

// Release offers s for reuse until the garbage collector claims it.
func Release[S any](s *S) { poolOf[S]().Put(s) }
