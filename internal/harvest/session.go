package harvest

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/weburl"
)

// inSession does some work in an admitted session, and again if the session expires meanwhile.
func (j *job) inSession(ctx context.Context, work func(context.Context) error) error {
	for lapses := 0; ; lapses++ {
		if err := j.admit(ctx); err != nil {
			return err
		}
		err := work(ctx)
		if !errors.Is(err, errExpired) {
			return err
		}
		if lapses == 2 {
			return errors.New("the site asks to log in again each time this page is opened")
		}
		j.visitor.admitted = false
	}
}

// admit does the session steps, unless the visitor has done them.
func (j *job) admit(ctx context.Context) error {
	r, v := j.run, j.visitor
	if v.admitted {
		return nil
	}
	if len(r.recipe.Session.Steps) == 0 {
		// A site may serve its records only to those who came by its search page.
		if r.recipe.Search != nil && j.task.Kind == taskRecord {
			resp, err := j.fetch(ctx, fetch.Request{URL: r.recipe.Start})
			if beyondPage(err) {
				return err
			} else if err == nil {
				resp.Close()
			}
		}
		v.admitted = true
		return nil
	}
	if len(r.secrets) > 0 && !r.loginWorked.Load() {
		r.login.Lock()
		defer r.login.Unlock()
		if r.loginFailed != nil {
			return r.loginFailed
		}
	}
	err := j.logIn(ctx)
	if v.admitted = err == nil; v.admitted {
		r.loginWorked.Store(true)
	} else if is[stopError](err) && len(r.secrets) > 0 && !r.loginWorked.Load() {
		r.loginFailed = err
	}
	return err
}

func (j *job) logIn(ctx context.Context) error {
	session := j.run.recipe.Session
	start := fetch.Request{URL: j.run.recipe.Start}
	v, err := j.openGate(ctx, start)
	if err != nil {
		return err
	}
	// A session that lapsed for one request may still be good, and then shows nothing to log in with.
	if session.Expired != nil && j.visitor.proven && !j.run.expired(v.Document) {
		if first := session.Steps[0]; first.Target != nil && !first.Optional && len(first.Target.All(v.Root)) == 0 {
			return nil
		}
	}
	if v, err = j.steps(ctx, v, session.Steps); err != nil || session.Expired == nil {
		return err
	}
	if !j.run.expired(v.Document) {
		return nil
	}
	// A form that stays on show after it has worked is gone once the start page is opened again.
	again, err := j.openGate(ctx, start)
	if err != nil || !j.run.expired(again.Document) {
		return err
	}
	return j.withScreenshot(ctx, again, stopError{fmt.Errorf(
		"the log-in did not work: %q still shows on %s after the session steps; check the user name, and the password in DREDGE_SECRET_…", session.Expired, again.URL)})
}

// openGate opens a page that may well be a log-in form, and so may come with status 401 or 403.
func (j *job) openGate(ctx context.Context, r fetch.Request) (*view, error) {
	resp, err := j.fetch(ctx, r)
	if err != nil {
		return nil, err
	}
	refused := resp.Err()
	page, err := resp.Page()
	if err != nil {
		return nil, err
	}
	v, err := plainView(page)
	if err != nil {
		return nil, err
	}
	if refused != nil && !j.run.expired(v.Document) {
		return nil, refused
	}
	// A gate is where scripts set cookies and local storage, so one with scripts always goes to Chrome.
	if j.run.recipe.Render == recipe.RenderNever || !j.mustRender() && !makeupOf(v.Root, page.Header).scripted {
		return v, nil
	}
	v.scripted = true
	return j.toChrome(ctx, v, want{})
}

// steps does a recipe's steps on a page, and returns the page that they end on.
func (j *job) steps(ctx context.Context, v *view, steps []recipe.Step) (*view, error) {
	var last *filling
	for _, step := range steps {
		value, err := step.Value.Reveal(j.worker.Secret)
		if err != nil {
			return nil, stopError{fmt.Errorf("%s: %w", step.Place, err)}
		}
		if step.Kind == recipe.StepSet {
			last = &filling{field: step.Target, place: step.Place, value: value, optional: step.Optional}
			v, err = j.set(ctx, v, *last)
		} else {
			if step.Kind == recipe.StepPress && step.Target == nil && v.shown == nil && last != nil {
				step.Target = last.field
			}
			v, err = j.step(ctx, v, step, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (j *job) step(ctx context.Context, v *view, step recipe.Step, value string) (*view, error) {
	var t target
	if step.Target != nil {
		t = aim(step.Target, step.Place)
		t.optional = step.Optional
	}
	var err error
	switch kind := step.Kind; {
	case kind == recipe.StepClick, kind == recipe.StepPress && value == "Enter" && step.Target != nil:
		return j.push(ctx, v, push{target: t, enter: kind == recipe.StepPress}, want{})
	case kind == recipe.StepGoto:
		url, err := weburl.Resolve(v.URL, value)
		if err != nil {
			return nil, stopError{fmt.Errorf("%s: %w", step.Place, err)}
		}
		return j.openGate(ctx, fetch.Request{URL: url, Referer: v.URL})
	case kind == recipe.StepWait && step.Target != nil:
		t.find = func(doc *extractors.Document) (*html.Node, error) {
			if n := shown(step.Target, doc.Root); n != nil {
				return n, nil
			}
			return nil, errNoMatch
		}
		v, _, err = j.seek(ctx, v, t)
		return v, err
	case kind == recipe.StepWait:
		if err = sleep(ctx, step.Pause); v.shown == nil {
			return v, err
		}
	case kind == recipe.StepHover:
		v, err = j.inChrome(ctx, v, t, func(v *view, n *html.Node) error { return v.tab.Hover(ctx, v.shown, n) })
	case kind == recipe.StepPress && step.Target != nil:
		v, err = j.inChrome(ctx, v, t, func(v *view, n *html.Node) error { return v.tab.Press(ctx, v.shown, n, value) })
	default:
		if v, err = j.toChrome(ctx, v, want{}); err != nil {
			return nil, err
		}
		if kind == recipe.StepPress {
			err = v.tab.Press(ctx, v.shown, nil, value)
		} else {
			err = v.tab.Script(ctx, value)
		}
		if err != nil && v.tab.Err() == nil && ctx.Err() == nil {
			if err = (missingError{fmt.Errorf("%s: %w", step.Place, err)}); step.Optional {
				err = nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return j.settle(ctx, v, want{})
}
