package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// ExpectPopup keeps the next window that the page opens, for Popup. All others are closed at once.
func (t *Tab) ExpectPopup() {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.watch.wantPopup, t.watch.popup = true, ""
}

// PopupOpened reports whether the page has opened a window since the last action.
func (t *Tab) PopupOpened() bool {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	return t.watch.opening || t.watch.popup != ""
}

// Popup returns the window that was opened since ExpectPopup, or nil. The caller closes it.
func (t *Tab) Popup(ctx context.Context) (*Tab, error) {
	w := t.watch
	if _, err := t.await(ctx, 5*time.Second, func() bool { return !w.opening || w.popup != "" }); err != nil {
		return nil, err
	}
	w.mu.Lock()
	id, addressed := w.popup, strings.HasPrefix(w.window, "http")
	w.wantPopup, w.popup, w.opening = false, "", false
	w.mu.Unlock()
	if id == "" {
		return nil, nil
	}
	popup, err := t.child(ctx, chromedp.WithTargetID(id))
	if err != nil {
		return nil, err
	}
	if err := popup.catchUp(ctx, addressed); err != nil {
		popup.Close()
		return nil, err
	}
	return popup, nil
}

// catchUp makes up for what a pop-up did before it could be watched. Of a page
// without scripts only the status was missed; one with scripts is loaded again,
// since the requests and timers that it has begun cannot be known.
func (t *Tab) catchUp(ctx context.Context, addressed bool) error {
	for began := time.Now(); time.Since(began) < callTimeout; {
		var doc struct {
			Loading, Scripted bool
			Status            int // 0 while the window is blank, or if a script wrote it
		}
		err := t.run(ctx, "", &doc, "arrival")
		coming := time.Since(began) < time.Second || t.options.Busy != nil && t.options.Busy()
		switch {
		case errors.Is(err, errReplaced), err == nil && (doc.Status == 0 && addressed && coming || doc.Status > 0 && doc.Loading):
		case err != nil || doc.Status == 0:
			return err
		case doc.Scripted && doc.Status < http.StatusBadRequest:
			return t.Reload(ctx)
		default:
			t.watch.mu.Lock()
			defer t.watch.mu.Unlock()
			t.watch.answer.status = doc.Status
			return nil
		}
		if _, err := t.await(ctx, 20*time.Millisecond, func() bool { return false }); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: its window did not load within %s", ErrHung, callTimeout)
}

// Sibling opens another tab with the same cookies and storage. The caller closes it.
func (t *Tab) Sibling(ctx context.Context) (*Tab, error) {
	return t.child(ctx, chromedp.WithExistingBrowserContext(t.session))
}

func (t *Tab) child(ctx context.Context, where chromedp.ContextOption) (*Tab, error) {
	child := &Tab{pool: t.pool, proc: t.proc, options: t.options, session: t.session, opener: t}
	child.life, child.end = context.WithCancelCause(t.life)
	if err := child.attach(ctx, where); err != nil {
		child.Close()
		return nil, fmt.Errorf("open a second window: %w", err)
	}
	return child, nil
}

// created keeps the pop-up that a click is expected to open, and closes any other.
func (w *watcher) created(info *target.Info) {
	if info.Type != "page" || info.OpenerID == "" || info.OpenerID != target.ID(w.main) {
		return
	}
	if w.wantPopup && w.popup == "" {
		w.popup = info.TargetID
		w.wake()
		return
	}
	go w.tab.closeTarget(w.tab.life, info.TargetID)
}

func (t *Tab) closeTarget(ctx context.Context, id target.ID) {
	_, _ = cdp.Call(ctx, t.proc.browser, target.CloseTarget, target.CloseTargetParams{TargetID: id})
}
