package storagetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dredgehq/dredge/storage"
)

const (
	collection = "museum"
	folderA    = "museum/records/A/"
)

// store returns a Store of its own each time, as another process has.
func (h harness) store() *storage.Store {
	h.Helper()
	s, err := storage.Open(h.ctx, h.objects)
	h.must(err)
	return s
}

func (h harness) stage(content string) *storage.Blob {
	h.Helper()
	blob, err := h.store().Stage(strings.NewReader(content))
	h.must(err)
	h.Cleanup(func() { h.must(blob.Close()) })
	return blob
}

// draft takes its files as "role=content".
func (h harness) draft(run, id, title string, files ...string) storage.Draft {
	d := storage.Draft{Record: storage.Record{
		Collection: collection, ID: id, Status: 200,
		Fields:     json.RawMessage(`{"title":"` + title + `"}`),
		Provenance: storage.Provenance{Run: run},
	}}
	for _, file := range files {
		role, content, _ := strings.Cut(file, "=")
		d.Record.Files = append(d.Record.Files, storage.File{Role: role, Type: "image/jpeg"})
		d.Blobs = append(d.Blobs, h.stage(content))
	}
	return d
}

// save saves twice, since a repeat must give the same.
func (h harness) save(d storage.Draft, version int, change storage.Change) storage.Saved {
	h.Helper()
	saved, err := h.store().Save(h.ctx, d)
	h.must(err)
	again, err := h.store().Save(h.ctx, d)
	h.must(err)
	if saved.Version != version || saved.Change != change || again != saved {
		h.Fatalf("Save = %+v, then %+v; want version %d, %s", saved, again, version, change)
	}
	return saved
}

func (h harness) get(id string) storage.Record {
	h.Helper()
	r, err := h.store().Get(h.ctx, collection, id)
	h.must(err)
	return r
}

func testRacingOpensShareAnID(h harness) {
	if _, err := storage.OpenExisting(h.ctx, h.objects); !errors.Is(err, fs.ErrNotExist) || h.list("") != nil {
		h.Fatalf("OpenExisting = %v and leaves %q", err, h.list(""))
	}
	stores, errs := make([]*storage.Store, 6), make([]error, 6)
	together(len(stores), func(i int) { stores[i], errs[i] = storage.Open(h.ctx, h.objects) })
	h.must(errors.Join(errs...))
	for _, s := range stores {
		if s.ID() == "" || s.ID() != h.store().ID() {
			h.Errorf("ID = %q, want %q", s.ID(), h.store().ID())
		}
	}
}

func testNewerFormatIsRefused(h harness) {
	h.put("dredge-store.json", `{"format": 2, "id": "x"}`)
	if _, err := storage.Open(h.ctx, h.objects); err == nil || !strings.Contains(err.Error(), "newer dredge") {
		h.Errorf("Open = %v", err)
	}
}

func testRecordComesBackAsSaved(h harness) {
	const fields = `{"z":"<b> & é","a":[1,{"y":"","b":12345678901234567890}]}`
	large := strings.Repeat("x", 3<<20)
	d := h.draft("r1", "A", "", "image=abc", "image=abc", "file="+large)
	d.Record.Fields = json.RawMessage(fields)
	d.Record.Files[2].Type, d.Record.Files[2].Name = "x/../../y", "../run.exe"
	h.save(d, 1, storage.New)
	r := h.get("A")
	if string(r.Fields) != fields || r.Format != 1 || r.FirstSeen.IsZero() || r.Files[0].CapturedAt.IsZero() {
		h.Errorf("got %+v with fields %s", r, r.Fields)
	}
	if f := r.Files[1]; f.Key != folderA+"image-ba7816bf8f01.jpg" || f.Bytes != 3 || h.read(f.Key) != "abc" {
		h.Errorf("picture = %+v", f)
	}
	if f := r.Files[2]; !strings.HasSuffix(f.Key, ".bin") || h.read(f.Key) != large {
		h.Errorf("download = %+v", f)
	}
	if d.Record.Files[0].Key != "" {
		h.Error("Save changed the caller's draft")
	}
	h.verify()
}

func testWhatMakesAVersion(h harness) {
	h.save(h.draft("r1", "A", "one", "image=a", "pdf=1"), 1, storage.New)
	first, names := h.read(folderA+"record.v0001.json"), h.list("museum/records/A")
	h.save(h.draft("r2", "A", `\u006fne`, "image=a", "pdf=2"), 1, storage.Unchanged)
	if r := h.get("A"); r.LastRun != "r2" || r.Provenance.Run != "r1" || !slices.Equal(h.list("museum/records/A"), names) {
		h.Errorf("after a revisit: %+v in %q", r, h.list("museum/records/A"))
	}
	h.save(h.draft("r3", "A", "two", "image=a"), 2, storage.Changed)
	d := h.draft("r4", "A", "two", "image=b")
	h.save(d, 3, storage.Changed)
	d.Record.Provenance.Run, d.Record.Status = "r5", 404
	h.save(d, 4, storage.Changed)
	d.Record.Provenance.Run, d.Content = "r6", "text"
	h.save(d, 5, storage.Changed)
	d.Record.Provenance.Run, d.Snapshot = "r7", true
	h.save(d, 6, storage.Changed)
	if h.read(folderA+"record.v0001.json") != first {
		h.Error("the first version has changed")
	}
	h.verify()
}

func testNewRenditionRoleIsKept(h harness) {
	h.save(h.draft("r1", "A", "one", "pdf=1"), 1, storage.New)
	h.save(h.draft("r2", "A", "one", "screenshot=2"), 2, storage.Changed)
	d := h.draft("r3", "A", "one", "pdf=3")
	h.save(d, 2, storage.Unchanged)
	key, err := h.store().PutWARC(h.ctx, collection, "job", h.stage("warc"))
	h.must(err)
	d.Record.Provenance = storage.Provenance{Run: "r4", WARC: &storage.WARCRef{Key: key}}
	h.save(d, 3, storage.Changed)
	if r := h.get("A"); len(r.Files) != 2 || r.Provenance.WARC.Key != key {
		h.Errorf("got %+v", r)
	}
	h.verify()
}

func testConflictKeepsBoth(h harness) {
	h.save(h.draft("r1", "A", "one"), 1, storage.New)
	twin := h.save(h.draft("r1", "A", "two"), 1, storage.New)
	// The digits pin the digest, which is part of the format.
	if r := h.get(twin.ID); !twin.Conflict || twin.ID != "A~7dbac965" || len(r.Warnings) != 1 || string(r.Fields) != `{"title":"two"}` {
		h.Fatalf("the second is %+v: %+v", twin, r)
	}
	ids := map[string]string{"one": "A", "two": twin.ID}
	for i, titles := range [][]string{{"two", "one"}, {"one", "two"}} {
		for _, title := range titles {
			if saved := h.save(h.draft(fmt.Sprint("later", i), "A", title), 1, storage.Unchanged); saved.ID != ids[title] {
				h.Errorf("%s is %+v", title, saved)
			}
		}
	}
}

func testUniqueIDsNeverConflict(h harness) {
	unique := func(run, title string) storage.Draft {
		d := h.draft(run, "A", title)
		d.Unique = true
		return d
	}
	h.save(unique("r1", "one"), 1, storage.New)
	h.save(unique("r1", "two"), 2, storage.New)
	h.save(unique("r1", "one"), 1, storage.New)
	h.save(unique("r2", "two"), 2, storage.Unchanged)
	h.save(unique("r2", "one"), 3, storage.Changed)
	h.save(unique("r2", "two"), 2, storage.Unchanged)
}

func testGoneAndBack(h harness) {
	h.save(h.draft("r1", "A", "one", "image=a"), 1, storage.New)
	for range 2 {
		h.must(h.store().MarkGone(h.ctx, collection, "A", "r2"))
	}
	if r := h.get("A"); !r.Gone || r.GoneSince.IsZero() || r.Version != 2 || r.LastRun != "r1" || len(r.Files) != 1 {
		h.Errorf("gone: %+v", r)
	}
	h.save(h.draft("r3", "A", "one", "image=a"), 3, storage.Changed)
	if r := h.get("A"); r.Gone || !r.GoneSince.IsZero() {
		h.Errorf("back: %+v", r)
	}
	if err := h.store().MarkGone(h.ctx, collection, "B", "r3"); !errors.Is(err, fs.ErrNotExist) {
		h.Errorf("MarkGone of no record = %v", err)
	}
}

func testRacingWritersLoseNothing(h harness) {
	const titles, each = 4, 2
	var stores []*storage.Store
	var drafts []storage.Draft
	for i := range titles * each {
		stores = append(stores, h.store())
		drafts = append(drafts, h.draft("r1", "A", fmt.Sprint(i%titles), fmt.Sprint("image=", i%titles)))
	}
	saved, errs := make([]storage.Saved, len(drafts)), make([]error, len(drafts))
	together(len(drafts), func(i int) { saved[i], errs[i] = stores[i].Save(h.ctx, drafts[i]) })
	h.must(errors.Join(errs...))
	for i, d := range drafts {
		if r := h.get(saved[i].ID); string(r.Fields) != string(d.Record.Fields) || saved[i] != saved[i%titles] || r.Version != 1 {
			h.Errorf("writer %d: %+v holds %s", i, saved[i], r.Fields)
		}
	}
	if got := h.verify().Records; got != titles {
		h.Errorf("%d records, want %d", got, titles)
	}
}

func testAnyIDIsKept(h harness) {
	ids := []string{"..", ".", "CON", "nul.txt", "a", "A", "é", "e\u0301", " ", "a/b", `a\b`, "a\x00b", "葛飾北斎",
		"https://museum.example/o?id=1#/x", strings.Repeat("長", 3000) + "1", strings.Repeat("長", 3000) + "2"}
	s := h.store()
	for _, id := range ids {
		_, err := s.Save(h.ctx, h.draft("r1", id, "t"))
		h.must(err)
	}
	for _, id := range []string{"\xff", "\xfe"} {
		ids = append(ids, h.save(h.draft("r1", id, "t"), 1, storage.New).ID)
	}
	var got []string
	for r, err := range s.Records(h.ctx, "") {
		h.must(err)
		got = append(got, r.ID)
	}
	slices.Sort(got)
	if slices.Sort(ids); !slices.Equal(got, ids) {
		h.Errorf("ids = %.20q, want %.20q", got, ids)
	}
}

func testStoredFileIsReused(h harness) {
	h.save(h.draft("r1", "A", "one", "image=a"), 1, storage.New)
	d := h.draft("r2", "A", "one")
	d.Record.Files, d.Blobs = h.get("A").Files, []*storage.Blob{nil}
	h.save(d, 1, storage.Unchanged)
	d.Record.Provenance.Run, d.Content = "r3", "other"
	h.save(d, 2, storage.Changed)
	h.verify()

	h.must(h.objects.Delete(h.ctx, d.Record.Files[0].Key))
	d.Record.Provenance.Run, d.Content = "r4", "third"
	if _, err := h.store().Save(h.ctx, d); !errors.Is(err, fs.ErrNotExist) {
		h.Errorf("Save of a version whose file is not there = %v", err)
	}
}

func testRunFilesAndJournal(h harness) {
	s := h.store()
	for _, content := range []string{"old", "new"} {
		_, err := s.PutRunFile(h.ctx, collection, "r1", "failures/1.png", []byte(content))
		h.must(err)
	}
	if content, err := s.RunFile(h.ctx, collection, "r1", "failures/1.png"); string(content) != "new" {
		h.Errorf("RunFile = %q, %v", content, err)
	}
	if _, err := s.PutRunFile(h.ctx, collection, "r1", "../../x", nil); err == nil {
		h.Error("a name may lead out of the run")
	}
	entries := []storage.JournalEntry{{ID: "A", Version: 1, Change: storage.New}, {ID: "B", Version: 2, Change: storage.Gone}}
	for _, batch := range [][]storage.JournalEntry{entries[:1], entries[:1], entries} {
		h.must(s.Journal(h.ctx, collection, "r2", 7, batch))
	}
	if segments := h.list("museum/runs/r2/journal"); len(segments) != 2 {
		h.Errorf("segments = %q, want one for each distinct batch", segments)
	}
	h.put("exports/all.csv", "")
	runs, runsErr := s.Runs(h.ctx, collection)
	collections, err := s.Collections(h.ctx)
	h.must(errors.Join(runsErr, err))
	if !slices.Equal(runs, []string{"r1", "r2"}) || !slices.Equal(collections, []string{collection}) {
		h.Errorf("runs %q, collections %q", runs, collections)
	}
}
