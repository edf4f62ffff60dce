package depend

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
)

// Endpoint is where a client finds the API. The port may be missing.
type Endpoint struct {
	Host string `json:"host"`
	Port string `json:"port,omitempty"`
}

// ParseEndpoint reads a URL, a host and port, or a host.
func ParseEndpoint(text string) Endpoint {
	text = strings.TrimSpace(text)
	if netname.IsIP(text) {
		return Endpoint{Host: netname.Canonical(text)}
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return Endpoint{}
	}
	if parsed.Scheme == "https" {
		return Endpoint{netname.Canonical(parsed.Hostname()), cmp.Or(parsed.Port(), "443")}
	}
	return Endpoint{netname.Canonical(parsed.Hostname()), parsed.Port()}
}

// String joins the host and the port.
func (e Endpoint) String() string { return net.JoinHostPort(e.Host, e.Port) }

// URL returns what a kubeconfig has as its server.
func (e Endpoint) URL() string { return "https://" + e.String() }
