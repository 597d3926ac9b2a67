package plan

import (
	"crypto/sha256"
	"encoding/binary"
)

// A ledger numbers the records from 0 and knows which searches hold each. It
// keeps a hash in place of an id; a collision can only make the count too low,
// and so never makes a harvest look whole.
type ledger struct {
	numbers map[uint64]int32
	latest  []int32 // by record: 1 + the index of its newest link
	links   []link
	stamp   int

	// Only a prefix split reads ids, and only their beginnings.
	keepIDs bool
	heads   []byte
	ends    []int
}

type link struct{ search, before int32 }

func (l *ledger) size() int { return len(l.latest) }

func (l *ledger) number(id string) (record int32, added bool) {
	sum := sha256.Sum256([]byte(id))
	hash := binary.BigEndian.Uint64(sum[:])
	if record, ok := l.numbers[hash]; ok {
		return record, false
	}
	record = int32(len(l.latest))
	l.numbers[hash] = record
	l.latest = append(l.latest, 0)
	if l.keepIDs {
		l.heads = append(l.heads, id[:min(len(id), longestPrefix)]...)
		l.ends = append(l.ends, len(l.heads))
	}
	return record, true
}

// head is the beginning of a record's id.
func (l *ledger) head(record int32) string {
	start := 0
	if record > 0 {
		start = l.ends[record-1]
	}
	return string(l.heads[start:l.ends[record]])
}

// markHolders stamps every search that holds the record, itself or through a
// part, and reports whether s is linked to it directly.
func (p *Planner) markHolders(record int32, s *search) (linked bool) {
	l := &p.records
	l.stamp++
	for at := l.latest[record]; at != 0; at = l.links[at-1].before {
		holder := p.all[l.links[at-1].search]
		linked = linked || holder == s
		for ; holder != nil && holder.stamp != l.stamp; holder = holder.parent() {
			holder.stamp = l.stamp
		}
	}
	return linked
}

// link counts a record towards s and all that s is a part of, once each. It
// reports whether s lacked the link.
func (p *Planner) link(s *search, record int32) bool {
	if p.markHolders(record, s) {
		return false
	}
	l := &p.records
	if l.latest[record] == 0 {
		s.added++
	}
	l.links = append(l.links, link{search: s.number, before: l.latest[record]})
	l.latest[record] = int32(len(l.links))
	for a := s; a != nil && a.stamp != l.stamp; a = a.parent() {
		a.held++
		if d := a.current(); d != nil && d.ranking != nil {
			d.ranking.learn(p.words.of(record), s.number)
		}
	}
	return true
}

// hasStrays reports whether the site listed a record under d's whole that none of d's parts holds.
func (p *Planner) hasStrays(d *division) bool {
	for _, record := range d.whole.listed {
		p.markHolders(record, nil)
		found := false
		for _, part := range d.parts {
			found = found || part.stamp == p.records.stamp
		}
		if !found {
			return true
		}
	}
	return false
}
