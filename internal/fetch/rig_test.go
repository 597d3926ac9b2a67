package fetch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

// visitor returns a session that may reach the given URLs' servers.
func visitor(t *testing.T, p Policy, c Credentials, urls ...string) *Session {
	t.Helper()
	for _, url := range urls {
		p.Allow = append(p.Allow, Address(url))
	}
	n, err := New(p, c)
	if err != nil {
		t.Fatal(err)
	}
	s := n.NewSession()
	t.Cleanup(func() { s.Close(); n.Close() })
	return s
}

func get(t *testing.T, s *Session, url string) (string, error) {
	resp, err := s.Do(t.Context(), Request{URL: url})
	if err != nil {
		return "", err
	}
	if err := resp.Err(); err != nil {
		resp.Close()
		return "", err
	}
	page, err := resp.Page()
	if err != nil {
		return "", err
	}
	return string(page.Body), nil
}

func wantBody(t *testing.T, s *Session, url, want string) {
	t.Helper()
	if got, err := get(t, s, url); got != want || err != nil {
		t.Errorf("%s gives %q, %v; want %q", url, got, err, want)
	}
}
