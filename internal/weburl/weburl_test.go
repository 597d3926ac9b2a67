package weburl

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const base = "https://museum.example/a/b.html?q=1#top"
	for ref, want := range map[string]string{
		"c.html":                    "https://museum.example/a/c.html",
		"../../c":                   "https://museum.example/c",
		"?page=2":                   "https://museum.example/a/b.html?page=2",
		"#/object/1":                "https://museum.example/a/b.html?q=1#/object/1",
		"":                          "https://museum.example/a/b.html?q=1",
		"//cdn.example":             "https://cdn.example/",
		" pictures\\é 1.jpg\n":      "https://museum.example/a/pictures/%C3%A9%201.jpg",
		"HTTP://Münze.example:80/x": "http://xn--mnze-0ra.example/x",
	} {
		if got, err := Resolve(base, ref); got != want || err != nil {
			t.Errorf("Resolve(%q) = %q, %v; want %q", ref, got, err, want)
		}
	}
}

func checkFastPath(t *testing.T, base, ref string) {
	if fast, ok := resolvePlain(base, ref); ok {
		if full, err := resolveFully(base, ref); fast != full {
			t.Fatalf("%q + %q: the fast path gives %q, the standard %q (%v)", base, ref, fast, full, err)
		}
	}
}

func TestFastPathAgreesWithTheStandard(t *testing.T) {
	pieces := strings.Fields(`http:// https:// a b.example 10.0.0.1 0x1 01 / / / . .. ? # %2e %41 % : :80 :443 :8080 @ ; = & - A | \ '`)
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 30000 {
		checkFastPath(t, "http://b.example/"+some(), some())
		checkFastPath(t, "http://b.example/", "https://"+some()+"/"+some())
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("http://museum.example/a/b?c#d", "e/f?g")
	f.Add("https://museum.example:8080/", "http://museum.example/(S(abcdefghijklmnopqrstuvwx))/a;jsessionid=1")
	f.Fuzz(func(t *testing.T, base, ref string) {
		checkFastPath(t, base, ref)
		if len(WithoutSession(ref)) > len(ref) {
			t.Fatalf("WithoutSession lengthens %q", ref)
		}
	})
}

func TestNormalise(t *testing.T) {
	for raw, want := range map[string]string{
		" HTTPS://ann:secret@Museum.example:443#top": "https://museum.example/",
		"http://museum.example/a/../b?z=1&a=2#x":     "http://museum.example/b?z=1&a=2",
		"http://museum.example/#/object/1":           "http://museum.example/#/object/1",
		"http://museum.example/#!object":             "http://museum.example/#!object",
	} {
		if got, err := Normalise(raw); got != want || err != nil {
			t.Errorf("Normalise(%q) = %q, %v; want %q", raw, got, err, want)
		}
	}
	for raw, want := range map[string]string{
		"": "empty", "museum.example/a": "must begin with", "museum.example:80": "must begin with",
		"ftp://ann:secret@museum.example": "must begin with", "http://museum.example:99999/": "port",
	} {
		if _, err := Normalise(raw); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Normalise(%q) = %v, want an error with %q and no password", raw, err, want)
		}
	}
}

func TestHost(t *testing.T) {
	for url, want := range map[string]string{
		"http://museum.example:8080/a": "museum.example:8080", "https://u:p@Museum.example:443": "museum.example", "nonsense": "",
	} {
		if got := Host(url); got != want {
			t.Errorf("Host(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestWithoutSession(t *testing.T) {
	const site, token = "http://museum.example", "0123456789abcdef0123456789abcdef"
	for path, want := range map[string]string{
		"/objects/1/vase;jsessionid=AB12.node1?idx=3":     "/objects/1/vase?idx=3",
		"/a?PHPSESSID=x#/b":                               "/a#/b",
		"/a?CFID=1&id=7&CFTOKEN=2":                        "/a?id=7",
		"/(S(lit3py55t21z5v55vlm25s55))/a.aspx":           "/a.aspx",
		"/x/(X(1)S(lit3py55t21z5v55vlm25s55))/a":          "/x/a",
		"/view/1?t:state:flow=0a1b&id=2":                  "/view/1?id=2",
		"/objects/1/vase?ctx=" + token + "01234567&idx=3": "/objects/1/vase",
		"/a?id=7&sid=" + token:                            "/a?id=7",
	} {
		if got := WithoutSession(site + path); got != site+want {
			t.Errorf("WithoutSession(%q) = %q, want %q", path, got, want)
		}
	}
	for _, path := range []string{
		"/a?sid=1234", "/a?id=" + token, "/a?session=1851-spring", "/wiki/(Untitled)/1", "/a?", "/a;v=2?b=%20&&c", "/a?ctx=1&idx=3",
		"/a?sid=123e4567-e89b-12d3-a456-426614174000", "/a?session_id=123e4567-e89b-12d3-a456-426614174000", "/specimen?sid=" + token,
		"/detail?ctx=" + token + "&idx=3",
	} {
		if got := WithoutSession(site + path); got != site+path {
			t.Errorf("WithoutSession(%q) = %q, want it unchanged", path, got)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	for b.Loop() {
		_, _ = Resolve("https://museum.example/search?q=river", "/object/1507?view=full")
	}
}
