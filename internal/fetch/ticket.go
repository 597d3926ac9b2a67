package fetch

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dredgehq/dredge/internal/weburl"
)

// A ticket is the session token of a site that keeps it in addresses and not in a cookie.
// Queued and stored addresses have none, so each session puts its own back.
type ticket struct {
	host      string
	parameter string   // ;jsessionid=…
	folder    string   // what precedes the segment
	segment   string   // ASP.NET's (S(…))/
	query     []string // name=value
}

var (
	ticketParameter = regexp.MustCompile(`(?i);(\w*sess\w*)=[^/;?]+`)
	ticketSegment   = regexp.MustCompile(`^(.*?/)(\([^/]+\)/)`)
	// Other parameters are dropped from addresses too, but belong to one search or one form.
	ticketName = regexp.MustCompile(`(?i)sess|sid$|^cfid$|^cftoken$|^zenid$`)
)

// NoteTicket has the session's requests to a link's host carry the session token in
// that link, and reports whether it has one. A cookie of the same name makes it needless.
func (s *Session) NoteTicket(link string) bool {
	clean := weburl.WithoutSession(link)
	if clean == link {
		return false
	}
	u, err := url.Parse(link)
	if err != nil {
		return false
	}
	t, path := &ticket{host: u.Host}, u.EscapedPath()
	if m := ticketParameter.FindStringSubmatch(path); m != nil && !strings.Contains(clean, m[0]) && !s.Jar.holds(u, m[1]) {
		t.parameter = m[0]
	}
	if m := ticketSegment.FindStringSubmatch(path); m != nil && !strings.Contains(clean, m[2]) {
		t.folder, t.segment = m[1], m[2]
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if name, _, _ := strings.Cut(pair, "="); ticketName.MatchString(name) && !strings.Contains(clean, pair) && !s.Jar.holds(u, name) {
			t.query = append(t.query, pair)
		}
	}
	if t.parameter+t.segment == "" && t.query == nil {
		return false
	}
	s.ticket.Store(t)
	return true
}

// DropTicket forgets the session token, as before a new log-in.
func (s *Session) DropTicket() { s.ticket.Store(nil) }

// addTo returns an address with the token, unless it has one or is another host's.
func (t *ticket) addTo(address string) string {
	if t == nil || weburl.Host(address) != t.host {
		return address
	}
	rest, fragment, hasFragment := strings.Cut(address, "#")
	rest, query, _ := strings.Cut(rest, "?")
	origin, path, _ := strings.Cut(rest, t.host)
	if below, ok := strings.CutPrefix(path, t.folder); ok && t.segment != "" && !ticketSegment.MatchString(path) {
		path = t.folder + t.segment + below
	}
	if !ticketParameter.MatchString(path) {
		path += t.parameter
	}
	pairs := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	for _, pair := range t.query {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(pairs, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			pairs = append(pairs, pair)
		}
	}
	if address = origin + t.host + path; len(pairs) > 0 {
		address += "?" + strings.Join(pairs, "&")
	}
	if hasFragment {
		address += "#" + fragment
	}
	return address
}
