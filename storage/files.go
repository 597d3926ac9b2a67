package storage

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

// shortDigest is how many digits of its digest a file's name holds.
const shortDigest = 12

// placeFiles gives v's staged files their keys, checks that all else that v
// points to is there, and returns what has to be written.
func (s *Store) placeFiles(ctx context.Context, f *folder, v *version, blobs []*Blob) ([]Object, error) {
	var writes []Object
	held := map[string]string{} // digests by name
	for i, blob := range blobs {
		file := &v.Files[i]
		if blob == nil {
			size, err := s.objects.Stat(ctx, file.Key)
			if err != nil {
				return nil, fmt.Errorf("find its stored %s: %w", file.Role, err)
			}
			if file.Bytes == 0 {
				file.Bytes = size
			}
			continue
		}
		extension, mediaType := fileKind(*file)
		short := blob.sha256[:shortDigest]
		name := file.Role + "-" + short + extension
		if held[name] == "" && f.names[name] {
			digest, _, err := s.measure(ctx, f.key+"/"+name)
			if err != nil {
				return nil, err
			}
			// A file that belies its name is damaged, and is written again.
			if digest[:shortDigest] == short {
				held[name] = digest
			}
		}
		if held[name] != "" && held[name] != blob.sha256 {
			// Twelve digits are few enough for a site to make two files share them.
			name = file.Role + "-" + blob.sha256 + extension
		}
		file.Key = f.key + "/" + name
		if held[name] == "" {
			held[name] = blob.sha256
			writes = append(writes, blob.object(file.Key, mediaType))
		}
	}
	return writes, nil
}

// restoreFiles writes again those of the newest version's files that have been
// deleted and that a revisit has just brought.
func (s *Store) restoreFiles(ctx context.Context, f *folder, blobs []*Blob) error {
	var writes []Object
	for _, file := range f.newest.Files {
		if path.Dir(file.Key) != f.key || f.names[path.Base(file.Key)] {
			continue
		}
		if i := slices.IndexFunc(blobs, func(b *Blob) bool { return b != nil && b.sha256 == file.SHA256 }); i >= 0 {
			_, mediaType := fileKind(file)
			writes = append(writes, blobs[i].object(file.Key, mediaType))
		}
	}
	return s.putAll(ctx, writes)
}

func (s *Store) putAll(ctx context.Context, objects []Object) error {
	var group errgroup.Group
	group.SetLimit(4)
	for _, o := range objects {
		group.Go(func() error { return s.objects.Put(ctx, o) })
	}
	return group.Wait()
}
