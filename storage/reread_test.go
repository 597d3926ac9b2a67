package storage

import "testing"

func TestFirstReadingOfAnOlderRecordIsNoChange(t *testing.T) {
	d := &Draft{Record: Record{Rights: []byte(`{"uri":"a"}`), Provenance: Provenance{Run: "2"}}}
	for read, want := range map[bool]Change{false: Unchanged, true: Changed} {
		stored := &version{Record: Record{Version: 1, LastRun: "1", Provenance: Provenance{Run: "1"}}, Digest: "d", Change: New, Read: read}
		if v := d.after(stored, "d"); !d.addsTo(stored) || v.Change != want || v.Version != 2 || !v.Read {
			t.Errorf("on a version with read = %v, the draft makes %+v, want %s", read, v, want)
		}
		if bare := (&Draft{Record: Record{Provenance: d.Record.Provenance}}); bare.addsTo(stored) {
			t.Errorf("a draft with no readings makes a version where read = %v", read)
		}
	}
}
