package fetch

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

// A Meter is told of bytes that have come from a host, and returns when more may be read.
type Meter func(ctx context.Context, host string, bytes int) error

// meterStep is how much is read between two calls of a Meter.
const meterStep = 32 << 10

// A throttle limits the requests that are open at once to each host.
type throttle struct {
	limit int
	mu    sync.Mutex
	hosts map[string]*hostSlots
}

type hostSlots struct {
	slots chan struct{}
	users int
}

// A request that stays open this long with no answer is a long poll, and holds up no other.
const slotLife = 10 * time.Second

// enter waits for a slot, and returns the function that frees it.
func (t *throttle) enter(ctx context.Context, host string) (leave func(), err error) {
	if t.limit == 0 {
		return func() {}, nil
	}
	t.mu.Lock()
	h := t.hosts[host]
	if h == nil {
		h = &hostSlots{slots: make(chan struct{}, t.limit)}
		t.hosts[host] = h
	}
	h.users++
	t.mu.Unlock()
	forget := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if h.users--; h.users == 0 {
			delete(t.hosts, host)
		}
	}
	select {
	case h.slots <- struct{}{}:
		return sync.OnceFunc(func() { <-h.slots; forget() }), nil
	case <-ctx.Done():
		forget()
		return nil, context.Cause(ctx)
	}
}

// roundTrip sends a request within the limits on connections and bandwidth.
func (n *Network) roundTrip(transport *http.Transport, r *http.Request) (*http.Response, error) {
	if n.throttle.limit == 0 && n.meter == nil || r.Header.Get("Upgrade") != "" {
		return transport.RoundTrip(r)
	}
	resume := excuse(r.Context())
	leave, err := n.throttle.enter(r.Context(), r.URL.Host)
	resume()
	if err != nil {
		return nil, err
	}
	silent := time.AfterFunc(slotLife, leave)
	resp, err := transport.RoundTrip(r)
	if err != nil {
		silent.Stop()
		leave()
		return nil, err
	}
	resp.Body = &meteredBody{ReadCloser: resp.Body, request: r, meter: n.meter, leave: leave, silent: silent}
	return resp, nil
}

type meteredBody struct {
	io.ReadCloser
	request *http.Request
	meter   Meter
	unpaid  int
	leave   func()
	silent  *time.Timer
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if b.meter != nil {
		p = p[:min(len(p), meterStep)]
	}
	n, err := b.ReadCloser.Read(p)
	if b.unpaid += n; b.meter != nil && b.unpaid > 0 && (b.unpaid >= meterStep || err != nil) {
		bytes := b.unpaid
		b.unpaid = 0
		b.silent.Stop()
		defer excuse(b.request.Context())()
		if err := b.meter(b.request.Context(), b.request.URL.Host, bytes); err != nil {
			return n, err
		}
	}
	if b.silent.Reset(slotLife); err != nil {
		b.leave()
	}
	return n, err
}

func (b *meteredBody) Close() error {
	b.silent.Stop()
	b.leave()
	return b.ReadCloser.Close()
}
