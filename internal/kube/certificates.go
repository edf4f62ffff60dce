package kube

import (
	"time"

	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/model/certs"
)

// Config returns what the client was made from.
func (c *Client) Config() *rest.Config { return c.config }

// Lapses returns the certificates of a kubeconfig that are out of date. A client certificate does not count
// where there is another way to log in.
func Lapses(config *rest.Config, now time.Time) (lapses []certs.Lapse) {
	config = rest.CopyConfig(config)
	_ = rest.LoadTLSFiles(config) // a file that cannot be read has no date
	check := func(text []byte, use string) {
		if lapse := certs.CheckFile(text, now); lapse != nil {
			lapse.Use = use
			lapses = append(lapses, *lapse)
		}
	}
	check(config.CAData, "the cluster's CA")
	if config.BearerToken == "" && config.BearerTokenFile == "" && config.ExecProvider == nil {
		check(config.CertData, "the client certificate")
	}
	return lapses
}
