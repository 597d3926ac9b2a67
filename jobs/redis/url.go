package redis

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// The kinds of deployment, as they follow "+" in a URL's scheme.
const (
	single   = ""
	sentinel = "sentinel"
	cluster  = "cluster"
)

// A target is what a URL says.
type target struct {
	kind      string
	addresses []string
	options   *goredis.Options

	primary, sentinelUser, sentinelPassword string
}

// errMalformed stands in for a parser's error, which may quote the password.
var errMalformed = errors.New("the Redis URL is not valid: write it as redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], " +
	"redis+sentinel://HOST,HOST/PRIMARY or redis+cluster://HOST,HOST, with rediss for TLS, " +
	"and percent-encode any / ? # % or @ in the password")

func parse(address string) (*target, error) {
	t := &target{}
	u, err := t.cutHosts(strings.TrimSpace(address))
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errMalformed
	}
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	ca, cert, key, serverName := take("ca"), take("cert"), take("key"), take("server_name")
	if t.kind == sentinel {
		t.sentinelUser, t.sentinelPassword = take("sentinel_user"), take("sentinel_password")
		t.primary, u.Path, _ = strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
		if u.Path = "/" + u.Path; t.primary == "" {
			return nil, errors.New("the Redis URL must name the primary that the Sentinels watch: redis+sentinel://HOST,HOST/PRIMARY")
		}
	}
	u.RawQuery = query.Encode()
	if t.options, err = goredis.ParseURL(u.String()); err != nil {
		return nil, errMalformed
	}
	o := t.options
	if u.Scheme == "unix" {
		t.addresses = []string{o.Addr}
	}
	if t.kind == cluster && o.DB != 0 {
		return nil, errors.New("a Redis Cluster has only database 0; take the number out of the URL")
	}
	o.ContextTimeoutEnabled = true
	o.DisableIdentity = true
	o.DialerRetries = 1 // each command is retried anyway
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.DialTimeout = cmp.Or(o.DialTimeout, 3*time.Second)
	if o.TLSConfig == nil {
		if ca+cert+key+serverName != "" {
			return nil, errors.New("the Redis URL has TLS settings, so its scheme must start with rediss")
		}
		return t, nil
	}
	// With no name, each server is checked against the host that is dialled.
	o.TLSConfig.ServerName = serverName
	return t, loadCertificates(o.TLSConfig, ca, cert, key)
}

// cutHosts takes out the kind and the list of hosts, which net/url cannot read,
// and returns the URL of a lone server at the first.
func (t *target) cutHosts(address string) (*url.URL, error) {
	scheme, rest, found := strings.Cut(address, "://")
	scheme, t.kind, _ = strings.Cut(strings.ToLower(scheme), "+")
	if !found || t.kind != single && (scheme == "unix" || t.kind != sentinel && t.kind != cluster) {
		return nil, errMalformed
	}
	if scheme != "unix" {
		end := strings.IndexAny(rest+"/", "/?#")
		// An "@" after the host means that part of the password was taken for the host.
		if strings.Contains(rest[end:], "@") {
			return nil, errMalformed
		}
		start, port := strings.LastIndex(rest[:end], "@")+1, "6379"
		if t.kind == sentinel {
			port = "26379"
		}
		for host := range strings.SplitSeq(rest[start:end], ",") {
			u, err := url.Parse("//" + host)
			if err != nil || t.kind == single && len(t.addresses) > 0 {
				return nil, errMalformed
			}
			t.addresses = append(t.addresses, net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), port)))
		}
		rest = rest[:start] + t.addresses[0] + rest[end:]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil {
		return nil, errMalformed
	}
	return u, nil
}

func loadCertificates(config *tls.Config, ca, cert, key string) error {
	if ca != "" {
		text, err := os.ReadFile(ca)
		if err != nil {
			return fmt.Errorf("read the Redis URL's ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return fmt.Errorf("the Redis URL's ca, %s, holds no certificate in PEM form", ca)
		}
	}
	if cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(cert, key), cmp.Or(key, cert))
		if err != nil {
			return fmt.Errorf("read the Redis URL's cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}

func (t *target) connect() goredis.UniversalClient {
	o := t.options
	if t.kind == single {
		lone := *o // NewClient fills in defaults
		return goredis.NewClient(&lone)
	}
	many := &goredis.UniversalOptions{
		Addrs: t.addresses, MasterName: t.primary, SentinelUsername: t.sentinelUser, SentinelPassword: t.sentinelPassword,
		Username: o.Username, Password: o.Password, DB: o.DB, TLSConfig: o.TLSConfig, Protocol: o.Protocol, ClientName: o.ClientName,
		DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, WriteTimeout: o.WriteTimeout, DialerRetries: o.DialerRetries,
		MaxRetries: o.MaxRetries, PoolSize: o.PoolSize, PoolTimeout: o.PoolTimeout, ConnMaxIdleTime: o.ConnMaxIdleTime,
		ContextTimeoutEnabled: true, DisableIdentity: true, MaintNotificationsConfig: o.MaintNotificationsConfig,
	}
	if t.kind == sentinel {
		return goredis.NewFailoverClient(many.Failover())
	}
	options := many.Cluster()
	// A dead primary sends no redirection, so only a fresh map shows its successor.
	options.ClusterStateReloadInterval = 2 * time.Second
	return goredis.NewClusterClient(options)
}
