package plan

import (
	"crypto/sha256"
)

// A ledger numbers the records from 0 and knows which searches hold each. It
// keeps a hash in place of an id; a collision can only make the count too low,
// and so never makes a harvest look whole.
type ledger struct {
	numbers map[digest]int32
	latest  []int32 // by record: 1 + the index of its newest link
	links   []*[linksPerBlock]link
	count   int32 // of links
	stamp   int

	// Only a prefix split reads ids, and only their beginnings.
	keepIDs bool
	heads   []byte
	ends    []uint32
}

// A digest is bytes and not a uint64, which the map would pad.
type digest [8]byte

// A link ties a record to a search that listed it, or was credited with it.
type link struct {
	search int32 // its number, complemented for a credit
	before int32
}

// Links lie in blocks, because growing one slice would hold them twice over for a while.
const linksPerBlock = 1 << 12

func (l *ledger) at(n int32) *link { return &l.links[(n-1)/linksPerBlock][(n-1)%linksPerBlock] }

func (l *ledger) add(record int32, s *search, credit bool) {
	// A credit passes down from prefix to longer prefix, so one link does for all of them.
	for n := l.latest[record]; credit && n != 0; n = l.at(n).before {
		if old := l.at(n); old.search == ^s.parent().number {
			old.search = ^s.number
			return
		}
	}
	if l.count%linksPerBlock == 0 {
		l.links = append(l.links, new([linksPerBlock]link))
	}
	l.count++
	added := link{search: s.number, before: l.latest[record]}
	if credit {
		added.search = ^s.number
	}
	*l.at(l.count) = added
	l.latest[record] = l.count
}

func (l *ledger) size() int { return len(l.latest) }

func (l *ledger) number(id string) (record int32, added bool) {
	sum := sha256.Sum256([]byte(id))
	hash := digest(sum[:])
	if record, ok := l.numbers[hash]; ok {
		return record, false
	}
	record = int32(len(l.latest))
	l.numbers[hash] = record
	l.latest = append(l.latest, 0)
	if l.keepIDs {
		l.heads = append(l.heads, id[:min(len(id), longestPrefix)]...)
		l.ends = append(l.ends, uint32(len(l.heads)))
	}
	return record, true
}

// head is the beginning of a record's id.
func (l *ledger) head(record int32) string {
	var start uint32
	if record > 0 {
		start = l.ends[record-1]
	}
	return string(l.heads[start:l.ends[record]])
}

// markHolders stamps every search that holds the record, itself or through a
// part, and reports whether s itself listed it.
func (p *Planner) markHolders(record int32, s *search) (linked bool) {
	l := &p.records
	l.stamp++
	for at := l.latest[record]; at != 0; at = l.at(at).before {
		number := l.at(at).search
		holder := p.all[max(number, ^number)]
		linked = linked || holder == s && number >= 0
		for ; holder != nil && holder.stamp != l.stamp; holder = holder.parent() {
			holder.stamp = l.stamp
		}
	}
	return linked
}

// link counts a record towards s and all that s is a part of, once each. It
// does nothing, and reports false, if s has listed the record before.
func (p *Planner) link(s *search, record int32, credit bool) bool {
	if p.markHolders(record, s) {
		return false
	}
	l := &p.records
	if l.latest[record] == 0 {
		s.added++
	}
	l.add(record, s, credit)
	for a := s; a != nil && a.stamp != l.stamp; a = a.parent() {
		a.held++
		if d := a.current(); d != nil && d.ranking != nil {
			d.ranking.learn(p.words.of(record))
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
