package storage

import (
	"bytes"
	"io"
	"testing"
)

func TestManyOpenBlobsStayWithinTheBudget(t *testing.T) {
	var store Store
	var blobs []*Blob
	content := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 300<<10) }
	for i := range 100 {
		blob, err := store.Stage(bytes.NewReader(content(i)))
		if err != nil {
			t.Fatal(err)
		}
		defer blob.Close()
		blobs = append(blobs, blob)
	}
	if held := buffered.Load(); held > maxBuffered+1<<20 {
		t.Errorf("the blobs hold %d bytes of memory, and the budget is %d", held, maxBuffered)
	}
	for i, blob := range blobs {
		if got, err := io.ReadAll(blob.Reader()); err != nil || !bytes.Equal(got, content(i)) {
			t.Fatalf("blob %d reads back wrongly: %v", i, err)
		}
	}
}
