package storage

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"testing"
	"testing/iotest"
)

func TestStageAtEverySizeBoundary(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	content := make([]byte, 2<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	sizes := []int{0, 2 << 20, len(content)}
	for _, size := range bufferSizes {
		sizes = append(sizes, size-1, size, size+1)
	}
	for _, size := range sizes {
		want := content[:size]
		for _, shape := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
			blob, err := new(Store).Stage(shape(bytes.NewReader(want)))
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(blob.Reader())
			if err != nil || !bytes.Equal(got, want) || blob.Size() != int64(size) || blob.SHA256() != digestOf(want) {
				t.Errorf("%d bytes come back as %d: %v", size, len(got), err)
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("a kill would leave %v", left)
			}
			if err := errors.Join(blob.Close(), blob.Close()); err != nil {
				t.Error(err)
			}
			if _, err := io.ReadAll(blob.Reader()); size > 0 && !errors.Is(err, fs.ErrClosed) {
				t.Errorf("reading after Close = %v", err)
			}
		}
	}
}

func TestCutOffDownloadIsNotStaged(t *testing.T) {
	for _, size := range []int{10, 2 << 20} {
		r := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := new(Store).Stage(r); !errors.Is(err, io.ErrUnexpectedEOF) || errors.Unwrap(err) != nil {
			t.Errorf("Stage = %v", err)
		}
	}
}
