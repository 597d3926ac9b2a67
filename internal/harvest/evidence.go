package harvest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/weburl"
)

// maxScreenshots is how many pages a worker saves as evidence in one run.
const maxScreenshots = 25

// screenshot saves a page for a person to look at, and returns its key or "".
// Where there is no Chrome it saves the HTML, as text.
func (j *job) screenshot(ctx context.Context, v *view) string {
	if j.run.screenshots.Add(1) > maxScreenshots {
		return ""
	}
	name, content := "pages/"+digest(j.lease.Token, v.URL)[:12], new(bytes.Buffer)
	rendered, err := j.toChrome(ctx, v, want{})
	if err == nil {
		_, err = rendered.tab.Screenshot(ctx, content, browser.Shot{MaxHeight: 3000})
	}
	switch {
	case err == nil:
		name += ".png"
	case v.sent != nil:
		name, content = name+".html.txt", bytes.NewBufferString(j.run.redact(string(v.sent.Body)))
	default:
		return ""
	}
	key, _ := j.worker.Store.PutRunFile(ctx, j.run.spec.Collection, j.run.id, name, content.Bytes())
	return key
}

func (j *job) withScreenshot(ctx context.Context, v *view, err error) error {
	if key := j.screenshot(ctx, v); key != "" {
		return shownError{err, key, j.worker.Store.Locate(key)}
	}
	return err
}

// matched notes whether a part of the recipe matched on a page. One that never
// does in a whole run is reported, with the first page on which it did not.
func (j *job) matched(ctx context.Context, v *view, part string, found, vital bool) {
	known, met := j.run.parts.Load(part)
	switch {
	case found && known != true:
		j.run.parts.Store(part, true)
		j.out.Matched = append(j.out.Matched, part)
	case !found && !met:
		if _, met := j.run.parts.LoadOrStore(part, false); !met {
			if v.evidence == "" {
				v.evidence = j.screenshot(ctx, v)
			}
			j.out.Unmatched = append(j.out.Unmatched, miss{Part: part, URL: j.run.redact(weburl.WithoutSession(v.URL)), Screenshot: v.evidence, Vital: vital})
		}
	}
}

// A dataError is the failure of a request that a page made for its content.
type dataError struct {
	url string
	err error
}

func (e *dataError) Error() string {
	return fmt.Sprintf("the page's request for %s failed: %v", weburl.WithoutSession(e.url), e.err)
}
func (e *dataError) Unwrap() error { return e.err }

// dataFailure returns the failure of a page's own request that most likely spoils it, or nil.
// Other sites' failures count only where the guard caused them, or the request is about this very page.
func (j *job) dataFailure(p *browser.Page) *dataError {
	var worst *dataError
	for _, f := range p.Failed {
		err := j.visitor.net.Trouble(f.URL)
		if !f.Data || !is[*fetch.BlockedError](err) && weburl.Host(f.URL) != weburl.Host(p.URL) && !about(f.URL, p.URL) {
			continue
		}
		if err == nil {
			if err = errors.New("it was cut off"); f.Status > 0 {
				err = &fetch.StatusError{URL: f.URL, Status: f.Status}
			}
		}
		if worst == nil || about(f.URL, p.URL) {
			worst = &dataError{f.URL, err}
		}
	}
	return worst
}

// pageFailure is dataFailure for a view, as an error that is worth another attempt.
func (j *job) pageFailure(v *view) error {
	if v.shown == nil {
		return nil
	}
	if e := j.dataFailure(v.shown); e != nil {
		return errors.New(e.Error())
	}
	return nil
}

// about reports whether a request names the record that a page's address ends in.
func about(request, page string) bool {
	words := func(url string) []string {
		_, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(url, "http://"), "https://"), "/")
		return strings.FieldsFunc(strings.TrimSuffix(rest, ".html"), func(r rune) bool { return strings.ContainsRune("/?&=#!", r) })
	}
	own := words(page)
	if len(own) == 0 || !strings.ContainsAny(own[len(own)-1], "0123456789") {
		return false
	}
	for _, word := range words(request) {
		if strings.TrimSuffix(word, ".json") == own[len(own)-1] {
			return true
		}
	}
	return false
}
