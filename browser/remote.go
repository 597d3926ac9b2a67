package browser

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/chromedp/chromedp/remote"
)

// WebRTC would go round the proxy, and a Chrome that others started may not have the switch that stops it.
const noWebRTC = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;\n"

func isRemote(chrome string) bool {
	return strings.HasPrefix(chrome, "ws://") || strings.HasPrefix(chrome, "wss://")
}

// Addresses returns this machine's address as Chrome reaches it, and Chrome's own.
// A tab's proxy must listen on the first, and should admit only the second.
func (p *Pool) Addresses() (own, chrome netip.Addr, err error) {
	if !isRemote(p.options.Chrome) {
		loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
		return loopback, loopback, nil
	}
	u, err := url.Parse(p.options.Chrome)
	if err != nil {
		return own, chrome, fmt.Errorf("%w: --chrome is not a valid ws:// address", ErrNoChrome)
	}
	// Connecting a UDP socket picks the route, and sends nothing.
	route, err := net.Dial("udp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9222")))
	if err != nil {
		return own, chrome, fmt.Errorf("%w: there is no route to Chrome at %s: %w", ErrNoChrome, u.Host, err)
	}
	defer route.Close()
	return route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), route.RemoteAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
}

// connect joins a Chrome that runs elsewhere. Leaving it closes dredge's tabs and no others.
func connect(ctx context.Context, address string) (*process, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("%w: --chrome is not a valid ws:// address", ErrNoChrome)
	}
	var options []remote.Option
	// A bare host and port is asked for its address; any other is used as given, with its token.
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		options = append(options, remote.NoModifyURL)
	}
	allocator, leave := remote.NewAllocator(context.Background(), address, options...)
	proc, err := attachProcess(ctx, allocator, leave)
	if err != nil && ctx.Err() == nil {
		reason := strings.ReplaceAll(err.Error(), address, u.Host)
		err = fmt.Errorf("%w: Chrome at %s does not answer (%s); start it with --remote-debugging-port", ErrNoChrome, u.Host, reason)
	}
	return proc, err
}
