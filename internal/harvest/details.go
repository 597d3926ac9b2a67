package harvest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/jobs"
)

const (
	detailTries   = 3
	parallelSaves = 32
)

// take deals with the new hits of a page, and returns the page as it then stands.
func (l *lister) take(ctx context.Context, v *view, page listing) (*view, error) {
	results := l.run.recipe.Results
	if results.Open != nil {
		l.matched(ctx, v, fmt.Sprintf("results.open %q", results.Open), page.unopened < len(page.hits), true)
	}
	var saves saver
	saves.group.SetLimit(parallelSaves)
	var err error
	for _, h := range page.hits {
		place := l.place(h)
		if l.done[place] || err != nil {
			continue
		}
		switch {
		case results.Open != nil && h.opener == nil:
			l.failHit(place, v.URL, fmt.Errorf("results.open %q matches nothing in the item %.80q", results.Open, selector.Text(h.item)))
		case h.link != "" && !results.SessionLinks:
			l.queueDetail(v, h)
		default:
			v, err = l.readHit(ctx, v, page, h, &saves)
		}
		if err == nil {
			l.done[place] = true
		}
	}
	// A hit whose record did not reach the store must not count as done.
	if failed := saves.group.Wait(); failed != nil {
		err = unsavedError{failed}
	}
	l.out.Records = append(l.out.Records, saves.held...)
	return v, err
}

func (l *lister) failHit(place, url string, err error) { l.fail(l.lease.Key+" "+place, url, err) }

func (l *lister) queueDetail(v *view, h hit) {
	url, err := pageURL(h.link)
	if err != nil {
		l.failHit(l.place(h), h.link, err)
		return
	}
	referer, _ := pageURL(v.URL)
	t := task{Kind: taskRecord, URL: url, Referer: l.run.redact(referer), Found: l.found, Result: l.run.recipe.Record.Rules.ReadResult(v.Document, h.item)}
	l.next, l.out.Details = append(l.next, t.job()), append(l.out.Details, t.key())
}

// readHit reads a hit's record in this session, and returns the list as it then stands.
func (l *lister) readHit(ctx context.Context, v *view, page listing, h hit, saves *saver) (*view, error) {
	place, result := l.place(h), l.run.recipe.Record.Rules.ReadResult(v.Document, h.item)
	for {
		l.tries[place]++
		attempt, url := l.tries[place], v.URL
		var d *draft
		var err, lost error
		switch {
		case h.opener == nil:
			d, err = l.compose(ctx, v, h.item, result, l.found, attempt)
		case h.link != "":
			url = h.link
			d, err = l.aside(ctx, v, fetch.Request{URL: h.link, Referer: v.URL}, result, attempt)
		default:
			d, v, err, lost = l.clickOpen(ctx, v, page, h, result, attempt)
		}
		switch {
		case err == nil:
			delete(l.tries, place)
			saves.save(ctx, l.job, d, l.lease.Key+" "+place)
		case ctx.Err() != nil || beyondPage(err) || is[missingError](err):
			return nil, err
		case attempt >= detailTries || !errors.Is(err, errExpired) && lasts(err, attempt) || h.opener == nil && is[invalidError](err):
			l.failHit(place, url, err)
		case errors.Is(err, errExpired):
			return nil, err
		case lost == nil:
			if err := sleep(ctx, jobs.Backoff(attempt)/2); err != nil {
				return nil, err
			}
			continue
		default:
			return nil, lost
		}
		l.done[place] = true
		if lost == nil && l.visitor.broken() {
			lost = l.visitor.tab.Err()
		}
		return v, lost
	}
}

// aside reads a record's page without disturbing the list: if Chrome holds that, in a second tab of the same session.
func (l *lister) aside(ctx context.Context, list *view, r fetch.Request, result extractors.Values, attempt int) (*draft, error) {
	l.visitor.aside = list.shown != nil
	defer func() { l.visitor.aside = false }()
	return l.visitRecord(ctx, r, result, l.found, attempt)
}

// clickOpen opens a hit by clicking it, reads its record, and returns to the list. If that fails, lost says why.
func (l *lister) clickOpen(ctx context.Context, v *view, page listing, h hit, result extractors.Values, attempt int) (d *draft, list *view, err, lost error) {
	if v, err = l.toChrome(ctx, v, l.expectList(nil, 0)); err != nil {
		return nil, nil, err, err
	}
	opener := target{name: "results.open", optional: true, find: func(doc *extractors.Document) (*html.Node, error) {
		hits := l.listing(&view{Document: doc, scripted: true}).hits
		if i := slices.IndexFunc(hits, func(other hit) bool { return other.key == h.key }); i >= 0 && hits[i].opener != nil {
			return hits[i].opener, nil
		}
		return nil, errNoMatch
	}}
	l.clicks = true
	clicked := false
	before, err := l.inChrome(ctx, v, opener, func(v *view, n *html.Node) error {
		if err := l.turn(ctx, v.URL); err != nil {
			return err
		}
		clicked = true
		l.beginRecord()
		v.tab.ExpectPopup()
		return v.tab.Click(ctx, v.shown, n)
	})
	if err == nil && !clicked {
		err = errLostPlace
	}
	if err != nil {
		return nil, nil, err, err
	}
	d, after, err := l.readOpened(ctx, before, result, attempt)
	if ctx.Err() != nil || beyondPage(err) || errors.Is(err, errExpired) {
		return nil, nil, err, err
	}
	list, lost = l.backToList(ctx, before, after, h)
	return d, list, err, lost
}

// readOpened reads the record that a click has opened: in a new window, on a new page, or in place.
// It also returns what the list's tab then shows, or nil if that is an error page.
func (l *lister) readOpened(ctx context.Context, before *view, result extractors.Values, attempt int) (*draft, *view, error) {
	w := l.expectRecord(result, l.last)
	judge := w.judge
	w.judge = func(v *view) verdict {
		if v.tab.PopupOpened() {
			return verdict{}
		}
		return judge(v.opened(before))
	}
	after, err := l.settle(ctx, before, w)
	popup, popupErr := before.tab.Popup(ctx)
	if popup != nil {
		defer popup.Close()
	}
	if err = errors.Join(err, popupErr); err != nil {
		return nil, after, err
	}
	l.out.Rendered++
	detail := after
	if popup != nil {
		if detail, err = l.settle(ctx, &view{tab: popup}, l.expectRecord(result, "")); err != nil {
			return nil, after, err
		}
	}
	if err := l.arrived(detail); err != nil {
		return nil, after, err
	}
	if detail, err = l.recordSteps(ctx, detail, result); err != nil {
		return nil, after, err
	}
	if popup == nil {
		after, detail = detail, detail.opened(before)
	}
	if detail.inPlace {
		reading := l.read(detail, nil, result)
		if reading.Found > 0 && reading.pageDigest() == l.last && !detail.changed {
			return nil, after, errors.New("the click opened nothing: the page still shows the record before")
		}
		l.last = reading.pageDigest()
	}
	d, err := l.compose(ctx, detail, nil, result, l.found, attempt)
	return d, after, err
}

// backToList closes a detail, or goes back from it.
func (l *lister) backToList(ctx context.Context, before, after *view, h hit) (*view, error) {
	l.beginList()
	listed := func(v *view) bool {
		return v != nil && slices.ContainsFunc(l.listing(v).hits, func(other hit) bool { return other.key == h.key })
	}
	w := want{judge: func(v *view) verdict {
		if listed(v) {
			return verdict{}
		}
		return verdict{wait: changeWait}
	}}
	var err error
	closer := l.run.recipe.Results.Close
	if closer != nil && after != nil && (shown(closer, after.Root) != nil || !listed(after)) {
		after, err = l.push(ctx, after, push{target: aim(closer, "results.close")}, w)
	} else if after == nil || after.shown.Document != before.shown.Document || !listed(after) {
		if err = l.turn(ctx, before.URL); err == nil {
			err = before.tab.Back(ctx)
		}
		if err == nil {
			after, err = l.rest(ctx, before, w)
		}
		// Chrome does not keep a page that came from a form and may not be cached.
		if err == nil && after.shown.Failure != "" {
			if err = before.tab.Reload(ctx); err == nil {
				after, err = l.settle(ctx, before, w)
			}
		}
	}
	if err == nil && !listed(after) {
		err = errLostPlace
	}
	return after, err
}

// single stores the page that a search led to, where the recipe has no result list.
func (l *lister) single(ctx context.Context, v *view) error {
	v, err := l.recordSteps(ctx, v, nil)
	if err != nil {
		return err
	}
	d, err := l.compose(ctx, v, nil, nil, l.found, l.lease.Attempt)
	if err != nil {
		return err
	}
	record, err := l.save(ctx, d)
	if err == nil {
		l.done[record.ID], l.out.Records = true, append(l.out.Records, record)
	}
	return err
}
