// Package record makes a recipe of what a person does in Chrome: as they do it,
// guided by a panel in the page, or from a recording by Chrome's DevTools.
package record

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/selector"
)

// A Result is a recipe that the recipe reader has accepted.
type Result struct {
	YAML    string
	Secrets []string // the names that it uses
	Notes   []string // what a person should see to; each is also a comment in YAML
}

// A draft is a recipe before it is written out. All its strings are plain text.
type draft struct {
	origin     string // how it was made
	start      string
	session    []action
	expired    string
	inputs     []action
	submit     string
	total      string
	item, open string
	next, more string
	scroll     bool
	id         string
	fields     []field
	images     []string
	notes      []string
}

// An action is a session step or a search input.
type action struct {
	kind   recipe.StepKind
	target string
	value  string // for a choice, the option that was chosen
	secret string // the name of the secret that stands in for value
	choice bool
}

type field struct {
	extractors.Field
	example string
}

func (d *draft) notef(format string, args ...any) {
	d.notes = append(d.notes, oneLine(fmt.Sprintf(format, args...), 300))
}

// put gives a control its value in a list of actions, in which it keeps its first place.
func put(actions []action, a action) []action {
	i := slices.IndexFunc(actions, func(b action) bool { return b.kind == recipe.StepSet && b.target == a.target })
	if i < 0 {
		return append(actions, a)
	}
	actions[i] = a
	return actions
}

// secrets names the secret of each control.
type secrets map[string]string

func (s secrets) name(target string) string {
	if s[target] == "" {
		name := "PASSWORD"
		if len(s) > 0 {
			name += "_" + strconv.Itoa(len(s)+1)
		}
		s[target] = name
	}
	return s[target]
}

func (d *draft) result() (Result, error) {
	if len(d.fields)+len(d.images) == 0 {
		d.fields = []field{{Field: extractors.Field{Name: "title", Select: "title"}}}
		d.notef("No fields were recorded, so the recipe keeps only each page's title. Add more under record.fields.")
	}
	source := d.yaml()
	r, err := recipe.Bundle{File: "recipe", Source: source}.Recipe()
	if err != nil {
		return Result{}, fmt.Errorf("the recording gives no valid recipe: %w\n\n%s", err, source)
	}
	return Result{YAML: source, Secrets: r.Secrets, Notes: d.notes}, nil
}

// lines takes values that are YAML already.
type lines struct{ strings.Builder }

func (l *lines) add(line, comment string) {
	if comment != "" {
		line += "  # " + oneLine(comment, 300)
	}
	l.WriteString(line + "\n")
}

func (l *lines) comment(text string) { l.WriteString("# " + oneLine(text, 400) + "\n") }

// key adds a key unless its value is empty.
func (l *lines) key(key, value, comment string) {
	if value != "" {
		l.add(key+": "+scalar(value), comment)
	}
}

func (d *draft) yaml() string {
	var l lines
	l.comment(d.origin + " Check it with `dredge try`, then run `dredge harvest`.")
	for _, note := range d.notes {
		l.comment("Note: " + note)
	}
	l.key("name", collection(d.start), "")
	l.key("start", d.start, "")
	if len(d.session) > 0 {
		l.add("session:", "gets past the gate, once for each browser session")
		l.add("  steps:", "")
		for _, a := range d.session {
			l.add("    - "+a.step(), a.advice())
		}
		l.key("  expired", d.expired, "when a page shows this, dredge logs in again")
	}
	if len(d.inputs) > 0 || d.submit+d.total != "" {
		l.add("search:", "")
		if len(d.inputs) > 0 {
			l.add("  inputs:", "")
		}
		for _, a := range d.inputs {
			if a.choice {
				l.add("    - {field: "+scalar(a.target)+", each: option}", "for your choice alone, write value: "+scalar(oneLine(a.value, 200)))
			} else {
				l.add("    - "+a.setting(), a.advice())
			}
		}
		l.key("  submit", d.submit, "")
		l.key("  total", d.total, "lets dredge tell whether it has every hit")
	}
	if d.item != "" {
		l.add("results:", "")
		l.key("  item", d.item, "each hit")
		l.key("  open", d.open, "in a hit, what leads to its record")
		l.key("  next", d.next, "")
		l.key("  more", d.more, "")
		if d.scroll {
			l.add("  scroll: true", "")
		}
	}
	d.writeRecord(&l)
	return l.String()
}

func (d *draft) writeRecord(l *lines) {
	l.add("record:", "")
	l.key("  id", d.id, "")
	if len(d.fields) > 0 {
		l.add("  fields:", "")
	}
	for _, f := range d.fields {
		rule := scalar(f.Select)
		if f.Label != "" && f.All {
			rule = "{label: " + scalar(f.Label) + ", all: true}"
		} else if f.Label != "" {
			rule = "{label: " + scalar(f.Label) + "}"
		}
		l.add("    "+scalar(f.Name)+": "+rule, oneLine(f.example, 60))
	}
	var images []string
	for _, s := range d.images {
		images = append(images, scalar(s))
	}
	if len(images) == 1 {
		l.add("  images: "+images[0], "")
	} else if len(images) > 1 {
		l.add("  images: ["+strings.Join(images, ", ")+"]", "")
	}
}

func (a action) step() string {
	switch {
	case a.kind == recipe.StepSet:
		return "set: " + a.setting()
	case a.kind == recipe.StepPress && a.target != "":
		return "press: {field: " + scalar(a.target) + ", key: " + scalar(a.value) + "}"
	}
	return string(a.kind) + ": " + scalar(cmp.Or(a.target, a.value))
}

func (a action) setting() string {
	value := scalar(a.value)
	if a.secret != "" {
		value = `"${secret.` + a.secret + `}"`
	}
	return "{field: " + scalar(a.target) + ", value: " + value + "}"
}

func (a action) advice() string {
	if a.secret == "" {
		return ""
	}
	return "from DREDGE_SECRET_" + a.secret
}

var (
	// bare is what YAML reads as it stands, between { } too.
	bare      = regexp.MustCompile(`^(?:https?://)?[\pL\pN.][\pL\pN_.=/>+ -]*$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// scalar writes text so that the recipe reader gives back the same text. Go's escapes are all YAML's too.
func scalar(text string) string {
	if bare.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "${", "$${"))
}

// oneLine makes text fit for a comment or a message.
func oneLine(text string, limit int) string {
	runes := []rune(selector.Collapse(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// collection names a collection for its site.
func collection(start string) string {
	host := ""
	if u, err := url.Parse(start); err == nil {
		host = strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	}
	name := strings.Trim(notInName.ReplaceAllString(host[:min(len(host), 80)], "-"), "-")
	// A lone word may be one that Windows keeps for a device.
	if !strings.Contains(name, "-") {
		name = strings.TrimPrefix(name+"-records", "-")
	}
	return name
}

// withoutParameters drops the parts of an address's query that a form sent by GET has put a password in.
func withoutParameters(address string, secret func(name, value string) bool) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	u.User = nil
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		value, _ = url.QueryUnescape(value)
		return secret(name, value)
	}), "&")
	return u.String()
}
