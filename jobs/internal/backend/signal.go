package backend

import "sync"

// A Signal counts changes and wakes those who wait for one. Its zero value is ready for use.
type Signal struct {
	mu      sync.Mutex
	count   uint64
	changed chan struct{}
}

// Raise records a change.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Mark returns the present mark, which is never 0, and a channel that closes when it changes.
func (s *Signal) Mark() (uint64, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.count + 1, s.changed
}
