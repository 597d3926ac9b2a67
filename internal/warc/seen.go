package warc

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

const (
	// generationBytes bounds each half of a Seen.
	generationBytes = 8 << 20
	// entryBytes is about what an entry takes besides its URI.
	entryBytes = 256
)

type digest [sha256.Size]byte

func (d digest) String() string { return "sha256:" + hex.EncodeToString(d[:]) }

// An original is a response record that a revisit record may refer to.
type original struct{ uri, date, id string }

type seenKey struct {
	collection string // so that each collection can be exported and replayed alone
	payload    digest
}

// Seen remembers the payloads in one store's committed WARCs, and forgets those
// that have gone unused the longest. It is safe for concurrent use.
type Seen struct {
	mu            sync.Mutex
	recent, older map[seenKey]original
	bytes         int // of recent
}

// NewSeen returns an empty Seen.
func NewSeen() *Seen { return &Seen{recent: map[seenKey]original{}} }

func (s *Seen) find(collection string, payload digest) (original, bool) {
	if s == nil {
		return original{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := seenKey{collection, payload}
	o, ok := s.recent[key]
	if !ok {
		if o, ok = s.older[key]; ok {
			s.put(key, o)
		}
	}
	return o, ok
}

func (s *Seen) add(collection string, originals map[digest]original) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for payload, o := range originals {
		s.put(seenKey{collection, payload}, o)
	}
}

func (s *Seen) put(key seenKey, o original) {
	if s.bytes >= generationBytes {
		s.older, s.recent, s.bytes = s.recent, map[seenKey]original{}, 0
	}
	s.recent[key] = o
	s.bytes += entryBytes + len(o.uri)
}
