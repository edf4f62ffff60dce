package embedded

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync/atomic"
)

// gate admits the one browser that opened its link. Any local user can reach a loopback port,
// and can read the link from a browser's command line, so the link works once.
type gate struct {
	address        string
	token, session string
	spent          atomic.Bool
	next           http.Handler
}

func newGate(address string, next http.Handler) *gate {
	return &gate{address: address, token: rand.Text(), session: rand.Text(), next: next}
}

func (g *gate) link() string { return "http://" + g.address + "/?token=" + g.token }

// cookieName differs by port, since browsers share cookies among the ports of a host.
func (g *gate) cookieName() string { return "unseat-" + strings.ReplaceAll(g.address, ":", "-") }

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Referrer-Policy", "no-referrer")
	switch {
	case r.Host != g.address: // a web page that has pointed its own name at loopback
		http.Error(w, "This Web UI answers only at http://"+g.address, http.StatusMisdirectedRequest)
	case g.admitted(r):
		g.next.ServeHTTP(w, r)
	case sameSecret(r.URL.Query().Get("token"), g.token) && g.spent.CompareAndSwap(false, true):
		http.SetCookie(w, &http.Cookie{
			Name: g.cookieName(), Value: g.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
		// A page, because after a redirect a browser withholds a strict cookie if the link was on another site.
		w.Header().Set("Refresh", "0; url=/")
		w.Header().Set("Content-Type", "text/html")
	default:
		http.Error(w, "Open the link that `unseat ui` printed. It works once; run the command again for a new one.",
			http.StatusUnauthorized)
	}
}

func (g *gate) admitted(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookieName())
	return err == nil && sameSecret(cookie.Value, g.session)
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
