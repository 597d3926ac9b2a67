package storage

import (
	"context"
	"sync"
)

// folderLocks lets one goroutine at a time change a record. Between processes,
// creating the version file decides.
type folderLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

func (l *folderLocks) lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		l.mu.Lock()
		released, taken := l.held[key]
		if !taken {
			break
		}
		l.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	released := make(chan struct{})
	l.held[key] = released
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, key)
		close(released)
	}, nil
}
