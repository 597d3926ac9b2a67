package fetch

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// reserved holds the special-purpose ranges that netip has no test for.
var reserved = prefixes(
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
	"::/96", "64:ff9b:1::/48", "100::/64", "2001::/32", "2001:db8::/32", "fec0::/10",
)

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

// private reports whether an address is anything but an ordinary public one.
func private(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	switch b := ip.As16(); {
	case nat64.Contains(ip):
		return private(netip.AddrFrom4([4]byte(b[12:])))
	case sixToFour.Contains(ip):
		return private(netip.AddrFrom4([4]byte(b[2:6])))
	}
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// A guard lets connections go to public addresses, and to the hosts that the user named.
type guard struct {
	allowed map[string]bool // "host:port", or "host:" for any port
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)

	mu       sync.Mutex
	resolved map[string]resolved // the names of proxied requests
}

type resolved struct {
	addresses []netip.Addr
	expires   time.Time
}

func newGuard(hosts []string) (*guard, error) {
	g := &guard{allowed: map[string]bool{}, lookup: net.DefaultResolver.LookupNetIP, resolved: map[string]resolved{}}
	for _, text := range hosts {
		text = strings.TrimSpace(text)
		host, port, err := net.SplitHostPort(text)
		if err != nil {
			host, port = strings.Trim(text, "[]"), ""
		}
		ip, notIP := netip.ParseAddr(host)
		_, notPort := strconv.ParseUint(port, 10, 16)
		if host == "" || notIP != nil && strings.ContainsAny(host, "/:@* ") || port != "" && notPort != nil {
			return g, fmt.Errorf("--allow-host %q: want a host or host:port, such as intranet.example:8080", text)
		}
		if notIP == nil {
			host = ip.Unmap().String()
		}
		g.allowed[strings.ToLower(host)+":"+port] = true
	}
	return g, nil
}

func (g *guard) allows(host, port string) bool {
	host = strings.ToLower(host)
	return g.allowed[host+":"+port] || g.allowed[host+":"]
}

// judge decides on one of the addresses that a name led to.
func (g *guard) judge(host, port string, ip netip.Addr) error {
	if !private(ip) || g.allows(host, port) || g.allows(ip.Unmap().String(), port) {
		return nil
	}
	return &BlockedError{Host: net.JoinHostPort(host, port)}
}

// dial judges the address as it is dialled, so no answer from DNS can get round it.
func (g *guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 20 * time.Second, Control: func(_, dialled string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(dialled)
		if err != nil {
			return err
		}
		return g.judge(host, port, target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// judgeProxied judges a URL that an upstream proxy will dial. A name that only the proxy can resolve is left to it.
func (g *guard) judgeProxied(ctx context.Context, u *url.URL) error {
	for _, ip := range g.resolve(ctx, u.Hostname()) {
		if err := g.judge(u.Hostname(), portOf(u), ip); err != nil {
			return err
		}
	}
	return nil
}

// resolve remembers its answers, since behind a proxy DNS often says nothing, and says it slowly.
func (g *guard) resolve(ctx context.Context, host string) []netip.Addr {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}
	}
	g.mu.Lock()
	known := g.resolved[host]
	g.mu.Unlock()
	if time.Now().Before(known.expires) {
		return known.addresses
	}
	// A request that is given up must not leave an empty answer behind.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	addresses, _ := g.lookup(ctx, "ip", host)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.resolved) > 10000 {
		clear(g.resolved)
	}
	g.resolved[host] = resolved{addresses, time.Now().Add(time.Minute)}
	return addresses
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}

// Address returns a URL's host and port, as Policy.Allow takes them.
func Address(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), portOf(u))
}
