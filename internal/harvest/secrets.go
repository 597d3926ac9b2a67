package harvest

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/recipe"
)

// Credentials are what a run's requests carry. Whatever is secret in them stands as ${secret.NAME}.
type Credentials struct {
	Headers [][2]string `json:"headers,omitempty"`
	Auth    string      `json:"auth,omitempty"`    // user:password
	Cookies string      `json:"cookies,omitempty"` // the text of a cookies.txt file
	// Hosts are those that the user named. No other gets the headers.
	Hosts []string `json:"hosts,omitempty"`
}

// withoutValues is for the store, which outlives the run and is shown to others: a header of any name may be a key.
func (c Credentials) withoutValues() Credentials {
	c.Headers = slices.Clone(c.Headers)
	for i, header := range c.Headers {
		if !strings.Contains(header[1], "${secret.") {
			c.Headers[i][1] = ""
		}
	}
	return c
}

// A secret shorter than this is not looked for in what is stored, as it would match ordinary words.
const minSecret = 4

// Reveal returns the credentials with their secrets filled in.
func (c Credentials) Reveal(lookup func(string) (string, bool)) (fetch.Credentials, error) {
	out := fetch.Credentials{Hosts: c.Hosts, Header: http.Header{}}
	for _, header := range c.Headers {
		value, err := recipe.Text(header[1]).Reveal(lookup)
		if err != nil {
			return out, fmt.Errorf("--header %s: %w", header[0], err)
		}
		out.Header.Add(header[0], value)
	}
	if c.Auth != "" {
		pair, err := recipe.Text(c.Auth).Reveal(lookup)
		if err != nil {
			return out, fmt.Errorf("--auth: %w", err)
		}
		out.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	if c.Cookies == "" {
		return out, nil
	}
	text, err := recipe.Text(c.Cookies).Reveal(lookup)
	if err == nil {
		out.Cookies, err = fetch.ParseCookies(text)
	}
	if err != nil {
		return out, fmt.Errorf("--cookies: %w", err)
	}
	return out, nil
}

// reveal looks up the run's secrets, notes what must be kept out of the store, and returns its network's credentials.
func (r *run) reveal(lookup func(string) (string, bool)) (fetch.Credentials, error) {
	keep := func(name string) (string, bool) {
		value, ok := lookup(name)
		r.keepSecret(value)
		return value, ok
	}
	for _, name := range r.recipe.Secrets {
		keep(name)
	}
	given := r.spec.Credentials
	out, err := given.Reveal(keep)
	for _, header := range given.Headers {
		if value := out.Header.Get(header[0]); strings.Contains(header[1], "${secret.") {
			r.secretHeaders = append(r.secretHeaders, header[0])
			if token, ok := strings.CutPrefix(value, "Bearer "); ok {
				r.keepSecret(token)
			}
		}
	}
	if token, ok := strings.CutPrefix(out.Header.Get("Authorization"), "Basic "); ok {
		r.keepSecret(token)
	}
	return out, err
}

func (r *run) keepSecret(value string) {
	if len(value) < minSecret {
		return
	}
	quoted := string(encode(value))
	// As it may stand in a page, a URL or JSON.
	for _, spelling := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), quoted[1 : len(quoted)-1],
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
	} {
		if !slices.Contains(r.secrets, spelling) {
			r.secrets = append(r.secrets, spelling)
		}
	}
	// The longest first, or a secret inside another would leave the rest of that on show.
	slices.SortFunc(r.secrets, func(a, b string) int { return len(b) - len(a) })
}

// redact takes the run's secrets out of a text.
func (r *run) redact(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

// redactValues redacts each text in place, and reports whether any changed.
func (r *run) redactValues(values extractors.Values) (changed bool) {
	text := func(t *string) {
		if clean := r.redact(*t); clean != *t {
			*t, changed = clean, true
		}
	}
	for i := range values {
		v := &values[i]
		text(&v.Text)
		for k := range v.List {
			text(&v.List[k])
		}
		changed = r.redactValues(v.Group) || changed
		for _, group := range v.Groups {
			changed = r.redactValues(group) || changed
		}
	}
	return changed
}
