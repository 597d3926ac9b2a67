package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func pack(coding string, content []byte) []byte {
	var b bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&b)
	case "deflate":
		w = zlib.NewWriter(&b)
	case "Deflate":
		w, _ = flate.NewWriter(&b, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriterLevel(&b, 2)
	case "zstd":
		w, _ = zstd.NewWriter(&b)
	}
	_, _ = w.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func packedSite(t *testing.T, coding string, packed []byte) (*Session, string) {
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Encoding", coding)
		_, _ = w.Write(packed)
	})
	return visitor(t, Policy{}, Credentials{}, site.URL), site.URL
}

func TestEveryCodingIsUnpackedAndACutIsNoticed(t *testing.T) {
	text := strings.Repeat("The Vale of Rest. ", 500)
	for _, coding := range []string{"gzip", "deflate", "Deflate", "br", "zstd"} {
		packed := pack(coding, []byte(text))
		s, url := packedSite(t, coding, packed)
		wantBody(t, s, url, text)
		s, url = packedSite(t, coding, packed[:len(packed)/2])
		if _, err := get(t, s, url); err == nil {
			t.Errorf("half a body in %s passes for a whole one", coding)
		}
	}
	packed := pack("gzip", []byte(text))
	s, url := packedSite(t, "gzip", packed)
	wantBody(t, s, url+"/data.tar.gz", string(packed))
}

func TestCompressionBombEndsEarly(t *testing.T) {
	for _, coding := range []string{"gzip", "br", "zstd"} {
		s, url := packedSite(t, coding, pack(coding, make([]byte, bombFloor+8<<20)))
		resp, err := s.Do(t.Context(), Request{URL: url})
		if err != nil {
			t.Fatal(err)
		}
		n, err := io.Copy(io.Discard, resp)
		if resp.Close(); n > bombFloor+1<<20 || !errors.As(err, new(*LastingError)) {
			t.Errorf("%s: read %d bytes, then %v", coding, n, err)
		}
	}
}

func TestEndlessPagesAndRedirectsEnd(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		}
		for chunk := make([]byte, 1<<20); r.Context().Err() == nil; {
			_, _ = w.Write(chunk)
		}
	})
	s := visitor(t, Policy{}, Credentials{}, site.URL)
	for path, want := range map[string]string{"/loop": "in a loop", "/endless": "limit of 32 MiB"} {
		if _, err := get(t, s, site.URL+path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}

func TestTimeThatDredgeHoldsBackIsNotTheSites(t *testing.T) {
	ctx, dog := watch(t.Context())
	defer dog.stop()
	dog.expectPage()
	resume := excuse(ctx)
	if dog.timer.Stop() || dog.page.Stop() {
		t.Error("a clock runs while the request is held back")
	}
	if resume(); !dog.timer.Stop() || !dog.page.Stop() {
		t.Error("a clock stands still after the wait")
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "1.5": 1500 * time.Millisecond, "": 0, "-5": 0, "NaN": 0, "soon": 0, "99999999999999": 1 << 31 * time.Second,
		"Sun, 06 Nov 1994 08:50:07 GMT": 30 * time.Second, "Sunday, 06-Nov-94 08:50:07 GMT": 30 * time.Second, "Sun, 06 Nov 1994 08:00:00 GMT": 0,
	} {
		request, _ := http.NewRequest(http.MethodGet, "http://museum.example/", nil)
		resp := &http.Response{Request: request, Header: http.Header{"Retry-After": {value}, "Date": {"Sun, 06 Nov 1994 08:49:37 GMT"}}}
		if got := statusError(resp).RetryAfter; got != want {
			t.Errorf("Retry-After: %s = %s, want %s", value, got, want)
		}
	}
}

func TestChallengesAreToldFromRecords(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		challenge bool
	}{
		{200, "<title>Just a moment...</title>", true},
		{503, "<TITLE>\n Just a moment...\n</TITLE>", true},
		{429, "<title>Attention Required! | Cloudflare</title>", true},
		{200, "<title>Museum</title><h1 class=x>Please verify you are human</h1>", true},
		{200, "<script>window._cf_chl_opt={}</script>", true},
		{200, "<title>Just a Moment, Please | Museum</title>", false},
		{200, "<title>Just a Moment</title>", false},
		{200, "<title>Attention Required (poster)</title>", false},
		{200, `<title>Work 1</title><h1>Work 1</h1><div class="g-recaptcha">Prove you are human</div>`, false},
		{503, "<title>Down for maintenance</title>", false},
	} {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		if _, err := get(t, visitor(t, Policy{}, Credentials{}, site.URL), site.URL); errors.Is(err, ErrChallenge) != c.challenge {
			t.Errorf("%d %s: %v", c.status, c.body, err)
		}
	}
}
