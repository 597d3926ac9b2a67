package warc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const (
	// maskByte is legal in a URL, a header, JSON and HTML. One stands for each
	// byte of a secret, so lengths and ranges stay true.
	maskByte  = '*'
	chunkSize = 64 << 10
	// prefixSize is how much of a long secret is hashed to find it.
	prefixSize = 8
	// minStump is the shortest start of a secret that is masked at the end of a cut-off body.
	minStump = 4
)

// A masker blanks byte strings. Sites set any number of cookies, so all long
// strings are sought in one pass.
type masker struct {
	all, short [][]byte
	long       map[uint64][][]byte  // by prefix
	filter     [1 << 16 / 64]uint64 // a bit for each slot that a prefix has
	longest    int
}

func slot(prefix uint64) uint64 { return prefix * 0x9e3779b97f4a7c15 >> 48 }

func newMasker(secrets []string) *masker {
	m := &masker{long: map[uint64][][]byte{}}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		secret := []byte(text)
		switch {
		case len(secret) == 0:
			continue
		case len(secret) < prefixSize:
			m.short = append(m.short, secret)
		default:
			prefix := binary.LittleEndian.Uint64(secret)
			m.long[prefix] = append(m.long[prefix], secret)
			m.filter[slot(prefix)/64] |= 1 << (slot(prefix) % 64)
		}
		m.all = append(m.all, secret)
		m.longest = max(m.longest, len(secret))
	}
	return m
}

func blank(p []byte) {
	for i := range p {
		p[i] = maskByte
	}
}

// apply blanks in out what it finds in raw. With two buffers, masking one
// secret cannot hide another that overlaps it.
func (m *masker) apply(out, raw []byte) (found bool) {
	for _, secret := range m.short {
		for at := 0; ; at++ {
			skip := bytes.Index(raw[at:], secret)
			if skip < 0 {
				break
			}
			at += skip
			blank(out[at : at+len(secret)])
			found = true
		}
	}
	if len(m.long) == 0 {
		return found
	}
	for at := 0; at+prefixSize <= len(raw); at++ {
		prefix := binary.LittleEndian.Uint64(raw[at:])
		if s := slot(prefix); m.filter[s/64]&(1<<(s%64)) == 0 {
			continue
		}
		for _, secret := range m.long[prefix] {
			if bytes.HasPrefix(raw[at:], secret) {
				blank(out[at : at+len(secret)])
				found = true
			}
		}
	}
	return found
}

// applyStump blanks the start of a secret with which raw ends.
func (m *masker) applyStump(out, raw []byte) (found bool) {
	for _, secret := range m.all {
		for n := min(len(secret)-1, len(raw)); n >= minStump; n-- {
			if bytes.HasSuffix(raw, secret[:n]) {
				blank(out[len(out)-n:])
				found = true
				break
			}
		}
	}
	return found
}

func (m *masker) text(s string) string {
	if m.longest == 0 {
		return s
	}
	out := []byte(s)
	m.apply(out, []byte(s))
	return string(out)
}

// copy masks r into w. It holds back the end of each chunk, where a secret may begin.
func (m *masker) copy(w io.Writer, r io.Reader, size int64, cutOff bool) (found bool, err error) {
	room := int(min(size+1, int64(chunkSize+m.longest)))
	raw, out := make([]byte, room), make([]byte, room)
	for held := 0; ; held = m.longest {
		n, err := io.ReadFull(r, raw[held:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return found, err
		}
		end := held + copy(out[held:], raw[held:held+n])
		found = m.apply(out[:end], raw[:end]) || found
		if last {
			found = cutOff && m.applyStump(out[:end], raw[:end]) || found
			_, err := w.Write(out[:end])
			return found, err
		}
		if _, err := w.Write(out[:end-m.longest]); err != nil {
			return found, err
		}
		copy(raw, raw[end-m.longest:])
		copy(out, out[end-m.longest:])
	}
}
