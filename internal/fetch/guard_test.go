package fetch

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPrivateRanges(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 100.127.255.255
			192.0.0.8 198.18.0.1 203.0.113.5 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1
			::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1 2001:db8::1`,
		false: `11.0.0.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 169.253.0.1 198.20.0.1 223.255.255.1
			2a00:1::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::`,
	} {
		for text := range strings.FieldsSeq(addresses) {
			if got := private(netip.MustParseAddr(text)); got != want {
				t.Errorf("private(%s) = %v", text, got)
			}
		}
	}
}

func TestAllowedHosts(t *testing.T) {
	g, err := newGuard([]string{"Intranet:8080", " files", "10.0.0.7", "[FD00:0::1]:80"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host, port, ip string
		allowed        bool
	}{
		{"intranet", "8080", "10.0.0.1", true}, {"intranet", "80", "10.0.0.1", false}, {"files", "1", "10.0.0.1", true},
		{"other", "80", "10.0.0.7", true}, {"other", "80", "10.0.0.8", false}, {"fd00::1", "80", "fd00::1", true},
	} {
		if err := g.judge(c.host, c.port, netip.MustParseAddr(c.ip)); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, bad := range []string{"", "http://intranet/", "*.example", "host:http", "host:70000"} {
		if _, err := newGuard([]string{bad}); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestGuardJudgesEveryHop(t *testing.T) {
	closed := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a server that nobody named was reached") })
	site := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	s := visitor(t, Policy{}, Credentials{}, site.URL)
	for _, url := range []string{closed.URL, site.URL + "?to=" + closed.URL} {
		if _, err := get(t, s, url); !errors.As(err, new(*BlockedError)) || !strings.Contains(err.Error(), "--allow-host "+Address(closed.URL)) {
			t.Errorf("%s: %v", url, err)
		}
	}
	if got := s.Blocked(); !slices.Equal(got, []string{Address(closed.URL)}) {
		t.Errorf("Blocked = %v", got)
	}
	file := "file://" + t.TempDir() + "/note.txt"
	for _, url := range []string{file, site.URL + "?to=" + file} {
		if _, err := get(t, s, url); !errors.As(err, new(*LastingError)) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func secureSite(t *testing.T) (site *httptest.Server, authority string) {
	site = httptest.NewUnstartedServer(says("secure"))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	t.Cleanup(site.Close)
	return site, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}))
}

func TestCertificates(t *testing.T) {
	site, authority := secureSite(t)
	if _, err := get(t, visitor(t, Policy{}, Credentials{}, site.URL), site.URL); !errors.As(err, new(*LastingError)) || !strings.Contains(err.Error(), "--ca-cert") {
		t.Errorf("an unknown authority gives %v", err)
	}
	wantBody(t, visitor(t, Policy{CACert: authority}, Credentials{}, site.URL), site.URL, "secure")
	wantBody(t, visitor(t, Policy{Insecure: true}, Credentials{}, site.URL), site.URL, "secure")
	if _, err := New(Policy{CACert: "no certificate"}, Credentials{}); err == nil {
		t.Error("an authority that is no certificate is accepted")
	}
}

// The proxy leads every name to the test's own site, and no name goes to DNS.
func TestUpstreamProxy(t *testing.T) {
	site, authority := secureSite(t)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com:443" || r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	})
	t.Setenv("HTTPS_PROXY", "http://user:word@"+Address(proxy.URL))
	t.Setenv("NO_PROXY", "none.invalid")
	s := visitor(t, Policy{CACert: authority}, Credentials{})
	s.net.direct.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("it went past the proxy")
	}
	var lookups atomic.Int32
	s.net.guard.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if lookups.Add(1); host == "inside.test" {
			return []netip.Addr{netip.MustParseAddr("127.0.0.2")}, nil
		}
		return nil, errors.New("no such host")
	}
	wantBody(t, s, "https://example.com/1", "secure")
	wantBody(t, s, "https://example.com/2", "secure")
	if lookups.Load() != 1 {
		t.Errorf("one name was looked up %d times", lookups.Load())
	}
	if _, err := get(t, s, "https://inside.test/"); !errors.As(err, new(*BlockedError)) {
		t.Errorf("a private address behind the proxy gives %v", err)
	}
	if _, err := get(t, s, "https://other.test/"); err == nil || !strings.Contains(err.Error(), "the proxy in HTTPS_PROXY answered 407") {
		t.Errorf("the proxy's refusal gives %v", err)
	}
}
