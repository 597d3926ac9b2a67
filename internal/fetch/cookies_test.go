package fetch

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func cookiesFor(j *Jar, url string) string {
	r, _ := http.NewRequest(http.MethodGet, url, nil)
	j.addTo(r)
	return r.Header.Get("Cookie")
}

func TestCookieFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# Netscape HTTP Cookie File\n\n.museum.example\tTRUE\t/\tFALSE\t0\twide\t1\n#HttpOnly_www.museum.example\tFALSE\t/\tTRUE\t4102444800\tsid\t\"a=b\"\n" +
		"www.museum.example\tFALSE\t/\tFALSE\t1000\told\tx\nwww.museum.example\tFALSE\t/\tFALSE\t0\tempty\t\n"
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "BOM": "\uFEFF" + clean,
		"spaces": strings.ReplaceAll(clean, "\t", "   "), "port": strings.ReplaceAll(clean, ".example", ".example:8443"),
		"milliseconds": strings.ReplaceAll(clean, "4102444800", "4102444800000.5"),
	} {
		cookies, err := ParseCookies(text)
		j := newJar()
		j.Add(cookies)
		got := fmt.Sprint(cookiesFor(j, "https://www.museum.example/"), "|", cookiesFor(j, "http://images.museum.example/"), "|", cookiesFor(j, "https://other.example/"))
		if want := `wide=1; sid="a=b"; empty=|wide=1|`; got != want || err != nil {
			t.Errorf("%s: %s, %v; want %s", name, got, err, want)
		}
	}
	for text, want := range map[string]string{"": "no cookies", "# only\nsid=hidden": "line 2", `[{"name": "sid", "value": "hidden"}]`: "JSON"} {
		if _, err := ParseCookies(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestHeadersGoOnlyToNamedHosts(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "new"})
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = fmt.Fprint(w, r.Header["Authorization"], r.Header["Cookie"], r.Header["Accept-Encoding"])
	}
	named, other := serve(t, echo), serve(t, echo)
	header := http.Header{"Authorization": {"Basic eDp5"}, "Cookie": {"sid=old; given=1"}, "Accept-Encoding": {"compress"}}
	s := visitor(t, Policy{}, Credentials{Hosts: []string{Address(named.URL)}, Header: header}, named.URL, other.URL)
	wantBody(t, s, named.URL+"/?to=/", "[Basic eDp5] [sid=new; given=1] [gzip]")
	wantBody(t, s, named.URL+"/?to="+other.URL, "[] [sid=new] [gzip]")
}

func TestTicketsGoBackIntoAddresses(t *testing.T) {
	const site, token = "https://museum.example", "a1b2c3d4e5f6a1b2c3d4e5f6"
	for _, c := range []struct{ seen, asked, want string }{
		{"/list;jsessionid=" + token + "?p=2", "/work/1?x=1#top", "/work/1;jsessionid=" + token + "?x=1#top"},
		{"/list;jsessionid=" + token, "/work/1;jsessionid=other", "/work/1;jsessionid=other"},
		{"/list?PHPSESSID=" + token + "&_csrf=x", "/work?id=1", "/work?id=1&PHPSESSID=" + token},
		{"/app/(S(" + token + "))/list.aspx", "/app/work.aspx?id=1", "/app/(S(" + token + "))/work.aspx?id=1"},
		{"/list?CFID=7&CFTOKEN=8", "/work", "/work?CFID=7&CFTOKEN=8"},
		{"/list?zenid=" + token, "/work", "/work"}, // the jar has it
		{"/list?id=5", "/work", "/work"},
	} {
		s := visitor(t, Policy{}, Credentials{Cookies: []*http.Cookie{{Name: "ZENID", Value: token, Domain: "museum.example", Path: "/"}}})
		s.NoteTicket(site + c.seen)
		if got := s.ticket.Load().addTo(site + c.asked); got != site+c.want {
			t.Errorf("after %s: %s, want %s", c.seen, got, c.want)
		}
		if got := s.ticket.Load().addTo("https://other.example/"); got != "https://other.example/" {
			t.Errorf("another host is asked for %s", got)
		}
	}
}
