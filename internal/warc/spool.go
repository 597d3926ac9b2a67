package warc

import (
	"bytes"
	"io"
	"os"
)

// maxInMemory is the size at which a spool moves to a temporary file.
const maxInMemory = 2 << 20

// A spool is append-only scratch space. Its first error lasts.
type spool struct {
	memory   bytes.Buffer
	file     *os.File
	unlinked bool
	size     int64
	err      error
}

func (s *spool) Write(p []byte) (int, error) {
	if s.err == nil && s.file == nil && s.memory.Len()+len(p) > maxInMemory {
		s.err = s.spill()
	}
	switch {
	case s.err != nil:
	case s.file != nil:
		_, s.err = s.file.Write(p)
	default:
		s.memory.Write(p)
	}
	if s.err != nil {
		return 0, s.err
	}
	s.size += int64(len(p))
	return len(p), nil
}

func (s *spool) spill() (err error) {
	if s.file, err = os.CreateTemp("", "dredge-warc-"); err != nil {
		return err
	}
	// Without a name, unmasked bodies cannot outlive a crash. Windows refuses.
	s.unlinked = os.Remove(s.file.Name()) == nil
	_, err = s.file.Write(s.memory.Bytes())
	s.memory = bytes.Buffer{}
	return err
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case s.err != nil:
		return 0, s.err
	case s.file != nil:
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory.Bytes()).ReadAt(p, offset)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
		if !s.unlinked {
			_ = os.Remove(s.file.Name())
		}
	}
	s.memory, s.file, s.err = bytes.Buffer{}, nil, os.ErrClosed
}

type extent struct{ offset, size int64 }

// A body is the parts of a spool that belong to one message.
type body struct {
	spool   *spool
	extents []extent
	size    int64
}

func (b *body) append(s *spool, p []byte) {
	offset := s.size
	if n, _ := s.Write(p); n == 0 { // the spool keeps the error
		return
	}
	b.spool = s
	b.size += int64(len(p))
	if last := len(b.extents) - 1; last >= 0 && b.extents[last].offset+b.extents[last].size == offset {
		b.extents[last].size += int64(len(p))
	} else {
		b.extents = append(b.extents, extent{offset, int64(len(p))})
	}
}

func (b *body) reader() io.Reader {
	parts := make([]io.Reader, len(b.extents))
	for i, e := range b.extents {
		parts[i] = io.NewSectionReader(b.spool, e.offset, e.size)
	}
	return io.MultiReader(parts...)
}
