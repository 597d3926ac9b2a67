// Package dir keeps a store's objects as files in a directory.
//
// An object is written under .dredge/tmp, synced, renamed into place and
// synced again, so neither a crash nor a power cut leaves part of one.
package dir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dredgehq/dredge/storage"
	"github.com/dredgehq/dredge/storage/internal/disk"
)

// localState is the folder that belongs to this machine and not to the store.
const localState = ".dredge"

type directory struct {
	root string

	prepare sync.Mutex
	writer  atomic.Pointer[writer] // nil until the first write
}

// Open returns the objects in the directory at path. It creates nothing: the
// first write makes the directory.
func Open(path string) (storage.Objects, error) {
	if path == "" {
		return nil, errors.New("the store's folder has no name")
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the store's folder %s: %w", path, err)
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; a store needs a folder", root)
	}
	return &directory{root: root}, nil
}

func (d *directory) Locate(key string) string { return filepath.Join(d.root, filepath.FromSlash(key)) }

// path refuses keys that lead out of the store.
func (d *directory) path(ctx context.Context, key string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(key, "/")
	local, err := filepath.Localize(key)
	if err != nil || key == "." || strings.EqualFold(first, localState) {
		return "", fmt.Errorf("%q is not a key in a store: %w", key, fs.ErrInvalid)
	}
	return filepath.Join(d.root, local), nil
}

func (d *directory) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|disk.OpenFlags, 0)
	if err != nil {
		return nil, translate(err)
	}
	return f, nil
}

func (d *directory) Stat(ctx context.Context, key string) (int64, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, translate(err)
	}
	if info.IsDir() {
		return 0, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return info.Size(), nil
}

func (d *directory) List(ctx context.Context, folder string) iter.Seq2[storage.Entry, error] {
	return func(yield func(storage.Entry, error) bool) {
		entries, err := d.entries(ctx, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(storage.Entry{}, translate(err))
			return
		}
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// entries reads in batches, and so holds little more than the names.
func (d *directory) entries(ctx context.Context, folder string) ([]storage.Entry, error) {
	path, err := d.root, ctx.Err()
	if folder != "" {
		path, err = d.path(ctx, folder)
	}
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|disk.OpenFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var entries []storage.Entry
	for {
		batch, err := f.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		for _, found := range batch {
			entry := storage.Entry{Name: found.Name(), Folder: found.IsDir()}
			if found.Type() == fs.ModeSymlink {
				info, err := os.Stat(filepath.Join(path, entry.Name))
				entry.Folder = err == nil && info.IsDir()
			}
			if folder != "" || entry.Name != localState {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func translate(err error) error {
	if disk.IsOutage(err) {
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
	}
	return err
}
