package harvest

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/internal/fetch"
)

// routing is what a worker has proved about moving from record to record inside
// a single-page application, which spares starting the application for each.
type routing struct {
	agreed, used atomic.Int64
	broken       atomic.Bool
}

// openRecord opens a record's page: by its route where that is proved to read the same, and otherwise as a new document.
func (j *job) openRecord(ctx context.Context, r fetch.Request, w want) (*view, error) {
	routed, err := j.route(ctx, r, w)
	if err != nil {
		return nil, err
	}
	proof := &j.run.routing
	if routed != nil && proof.agreed.Load() >= proofs && proof.used.Add(1)%spotCheck != 0 {
		j.out.Rendered++
		j.visitor.pages++
		j.unchecked, j.visitor.record = true, routed
		return routed, nil
	}
	v, err := j.open(ctx, r, w)
	if err != nil {
		return nil, err
	}
	if v.shown != nil && j.task.Kind == taskRecord && strings.Contains(r.URL, "#") {
		j.visitor.record = v
	}
	switch {
	case routed == nil:
	case w.on(j.run, routed).reading == w.on(j.run, v).reading:
		proof.agreed.Add(1)
	case !proof.broken.Swap(true) && proof.used.Load() > 0:
		j.out.Mismatch = v.URL
	}
	return v, nil
}

// route goes from the record that the visitor's tab shows to another, as a
// visitor does: by way of the list. Nothing of the old record may be left
// there, or it could be read as the new one's. At any doubt route returns nil.
func (j *job) route(ctx context.Context, r fetch.Request, w want) (*view, error) {
	last, proof := j.visitor.record, &j.run.routing
	j.visitor.record = nil
	if last == nil || proof.broken.Load() || j.task.Again || j.lease.Attempt > 1 || j.run.rendersRecords() || !strings.Contains(r.URL, "#") {
		return nil, nil
	}
	list, _, _ := strings.Cut(r.URL, "#")
	if address, _, _ := strings.Cut(last.URL, "#"); address != list || j.mayFetch(ctx, r.URL) != nil {
		return nil, nil
	}
	if strings.HasPrefix(r.Referer, list+"#") {
		list = r.Referer
	}
	j.visitor.net.Prime(nil) // which forgets the data that the last record fetched
	cleared, err := j.move(ctx, last, list, want{})
	if cleared == nil {
		return nil, err
	}
	// A list that asks the site for its data each time would cost the site more than a new document does.
	if len(j.visitor.net.Data()) > 0 || j.lingers(last, cleared) {
		proof.broken.Store(true)
		return nil, nil
	}
	if err := j.turn(ctx, r.URL); err != nil {
		return nil, err
	}
	v, err := j.move(ctx, cleared, r.URL, w)
	if v == nil || v.URL != r.URL || len(v.shown.Failed) > 0 || v.shown.Waited == browser.WaitedBusy || j.run.expired(v.Document) || w.on(j.run, v).wait > 0 {
		return nil, err
	}
	return v, nil
}

// move changes a view's route, and returns nil unless the same document then shows it.
func (j *job) move(ctx context.Context, from *view, url string, w want) (*view, error) {
	moved, err := from.tab.Route(ctx, url)
	if !moved {
		return nil, from.tab.Err()
	}
	var v *view
	if err == nil {
		v, err = j.rest(ctx, from, w)
	}
	if err != nil || v.shown.Document != from.shown.Document {
		return nil, err
	}
	return v, nil
}

// lingers reports whether any value or picture of a record can still be read once it has been left.
func (j *job) lingers(record, left *view) bool {
	after := j.read(left, nil, nil)
	if len(after.page)+len(after.images)+len(after.files) == 0 {
		return false
	}
	before := j.read(record, nil, nil)
	for _, value := range after.page {
		if old, ok := before.page.Get(value.Name); ok && string(encode(old)) == string(encode(value)) {
			return true
		}
	}
	return len(after.images)+len(after.files) > 0
}
