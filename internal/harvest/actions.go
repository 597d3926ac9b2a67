package harvest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/selector"
)

const (
	// How long a page at rest may take to show a control that the recipe names, or an optional one.
	controlWait  = 8 * time.Second
	optionalWait = time.Second
)

// A target is what an action is aimed at. Finding it may have to wait for the page.
type target struct {
	name     string // for messages
	optional bool
	find     func(*extractors.Document) (*html.Node, error)
}

var errNoMatch = errors.New("nothing matches it")

// aim targets the likeliest match of a selector, once it can be used.
func aim(s *selector.Selector, place string) target {
	return target{name: strings.TrimPrefix(fmt.Sprintf("%s: %q", place, s), ": "), find: func(doc *extractors.Document) (*html.Node, error) {
		all := s.Targets(doc.Root)
		if len(all) == 0 {
			return nil, errNoMatch
		}
		if i := slices.IndexFunc(all, func(n *html.Node) bool { return !selector.Has(n, "disabled") }); i >= 0 {
			return all[i], nil
		}
		return nil, errors.New("it stays disabled")
	}}
}

// seek returns the page on which a target has been found, and the target. A
// missing optional target is nil.
func (j *job) seek(ctx context.Context, v *view, t target) (*view, *html.Node, error) {
	n, why := t.find(v.Document)
	if why != nil && v.scripted {
		patience := controlWait
		if t.optional {
			patience = optionalWait
		}
		w := want{judge: func(v *view) verdict {
			if _, err := t.find(v.Document); err != nil {
				return verdict{wait: patience}
			}
			return verdict{}
		}}
		var err error
		if v, err = j.toChrome(ctx, v, want{}); err == nil {
			v, err = j.settle(ctx, v, w)
		}
		if err != nil {
			return nil, nil, err
		}
		n, why = t.find(v.Document)
	}
	switch {
	case why == nil || t.optional:
		return v, n, nil
	case j.arrived(v) != nil:
		return nil, nil, errExpired
	}
	if err := j.pageFailure(v); err != nil && j.lease.Attempt < 3 {
		return nil, nil, err
	}
	err := fmt.Errorf("%s cannot be used on %s: %w", t.name, v.URL, why)
	if errors.Is(why, errNoMatch) {
		err = fmt.Errorf("%s matches nothing on %s", t.name, v.URL)
	}
	return nil, nil, j.withScreenshot(ctx, v, missingError{err})
}

// inChrome does an action on a target, and finds the target anew if the page has redrawn it meanwhile.
func (j *job) inChrome(ctx context.Context, v *view, t target, action func(*view, *html.Node) error) (*view, error) {
	v, err := j.toChrome(ctx, v, want{})
	for try := 0; err == nil; try++ {
		var n *html.Node
		if v, n, err = j.seek(ctx, v, t); err != nil || n == nil {
			break
		}
		if err = action(v, n); !errors.Is(err, browser.ErrStale) || try == 5 {
			break
		}
		v, err = j.settle(ctx, v, want{})
	}
	return v, err
}

// A filling is a value for a control.
type filling struct {
	field    *selector.Selector
	place    string
	value    string
	optional bool
}

// A change is what a filling comes to on a page.
type change struct {
	control, target *html.Node
	typed           bool
	text            string
	on              bool
}

func (f filling) control(doc *extractors.Document) (*html.Node, error) {
	matches := f.field.Targets(doc.Root)
	for _, n := range matches {
		if control := controlIn(n); control != nil && !selector.Has(control, "disabled") {
			return control, nil
		}
	}
	if len(matches) > 0 {
		return nil, errors.New("it is not a form control, or stays disabled")
	}
	return nil, errNoMatch
}

func (f filling) on(doc *extractors.Document) (c change, err error) {
	if c.control, err = f.control(doc); err != nil {
		return c, err
	}
	c.target, c.on = c.control, true
	if all, many := choices(c.control); many {
		c.target, err = pick(all, c.control, f.value)
		return c, err
	}
	if !isSwitch(c.control) {
		c.typed, c.text = true, f.value
		return c, nil
	}
	switch strings.ToLower(f.value) {
	case "true", "yes", "on":
	case "false", "no", "off", "":
		c.on = false
	default:
		// One of several boxes, by its value or its label.
		var boxes []choice
		for _, n := range f.field.All(doc.Root) {
			box := choice{node: n}
			box.Value, box.Label = selector.Get(n, "value"), radioLabel(n)
			boxes = append(boxes, box)
		}
		c.target, err = pick(boxes, c.control, f.value)
	}
	return c, err
}

// set gives a control its value.
func (j *job) set(ctx context.Context, v *view, f filling) (*view, error) {
	t := aim(f.field, f.place)
	var c change
	t.optional, t.find = f.optional, func(doc *extractors.Document) (n *html.Node, err error) {
		c, err = f.on(doc)
		if err != nil {
			return nil, err
		}
		return c.target, nil
	}
	v, n, err := j.seek(ctx, v, t)
	if err != nil || n == nil {
		return v, err
	}
	if v.shown == nil {
		fillPlain(c)
		v.filled = append(v.filled, f)
		return v, nil
	}
	v, err = j.inChrome(ctx, v, t, func(v *view, n *html.Node) error {
		if c.typed {
			return v.tab.Type(ctx, v.shown, n, c.text)
		}
		return v.tab.Choose(ctx, v.shown, n, c.on)
	})
	if err != nil {
		return nil, fmt.Errorf("set %s: %w", t.name, err)
	}
	// The page as it was sent follows along, to learn whether this form needs Chrome.
	if v.plain != nil {
		plain, err := f.on(v.plain)
		if v.unfit = v.unfit || err != nil; err == nil {
			fillPlain(plain)
		}
	}
	return j.settle(ctx, v, want{})
}

// A push is a click, or Enter in a control.
type push struct {
	target
	enter bool
	// action names pushes that are proved together to need no Chrome; "" is never proved.
	action string
}

// request is what the push asks the site for, if no script has a part in it.
func (p push) request(v *view) (fetch.Request, bool) {
	doc := v.Document
	if v.plain != nil {
		doc = v.plain
	}
	n, err := p.find(doc)
	if err != nil || v.unfit {
		return fetch.Request{}, false
	}
	return plainRequest(doc, v.sent, n, p.enter)
}

// push clicks or presses Enter, and returns the page that follows.
func (j *job) push(ctx context.Context, v *view, p push, w want) (*view, error) {
	v, n, err := j.seek(ctx, v, p.target)
	if err != nil || n == nil {
		return v, err
	}
	request, plain := p.request(v)
	inert := v.shown == nil && !v.scripted
	if plain && (inert || !j.mustRender() && j.run.trust.allows(p.action)) {
		return j.open(ctx, request, w)
	}
	if !plain && inert && j.run.recipe.Render == recipe.RenderNever {
		if control := controlIn(n); control != nil && (isSwitch(control) || inputType(control) == "radio") {
			fillPlain(change{control: control, target: control, on: !selector.Has(control, "checked")})
			return v, nil
		}
		return nil, stopError{fmt.Errorf("%s on %s is neither a link nor a plain form's button, and the recipe says render: never", p.name, v.URL)}
	}
	v, err = j.inChrome(ctx, v, p.target, func(v *view, n *html.Node) error {
		if err := j.turn(ctx, v.URL); err != nil {
			return err
		}
		j.visitor.net.Sent()
		if p.enter {
			return v.tab.Press(ctx, v.shown, n, "Enter")
		}
		return v.tab.Click(ctx, v.shown, n)
	})
	if err != nil {
		return nil, err
	}
	next, err := j.settle(ctx, v, w)
	if err != nil {
		return nil, err
	}
	if next.shown.Document != v.shown.Document {
		j.visitor.pages++
	}
	if w.kind != "" {
		j.out.Rendered++
	}
	if p.action != "" {
		sent := j.visitor.net.Sent()
		j.run.trust.compare(p.action, plain && sent != nil && next.shown.Document != v.shown.Document && sameRequest(request, *sent))
	}
	return next, j.arrived(next)
}
