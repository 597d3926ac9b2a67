package storage

import (
	"context"
	"fmt"
	"iter"
)

// Version returns version n of a record as it was written, or fs.ErrNotExist.
// The first is 1.
func (s *Store) Version(ctx context.Context, collection, id string, n int) (Record, error) {
	if err := CheckCollection(collection); err != nil {
		return Record{}, err
	}
	v, err := s.readVersion(ctx, recordFolder(collection, textID(id)), n)
	if err != nil {
		return Record{}, fmt.Errorf("read version %d of record %.200q: %w", n, id, err)
	}
	return v.Record, nil
}

// WARCs yields the keys of a collection's WARCs. An error ends the list.
func (s *Store) WARCs(ctx context.Context, collection string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if err := CheckCollection(collection); err != nil {
			yield("", err)
			return
		}
		for entry, err := range s.objects.List(ctx, collection+"/warc") {
			if (err != nil || warcName.MatchString(entry.Name)) && !yield(collection+"/warc/"+entry.Name, err) {
				return
			}
		}
	}
}
