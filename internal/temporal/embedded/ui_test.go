package embedded

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
)

func TestUIIsReadOnlyAndAdmitsOneBrowser(t *testing.T) {
	dir := t.TempDir()
	finish(t, start(t, working(t, open(t, dir), succeed), "run", 1), 1)
	store := open(t, dir) // attached, with the run in its listings

	ctx, stop := context.WithCancel(testContext(t))
	links, served := make(chan string, 1), make(chan error, 1)
	go func() {
		served <- store.ServeUI(ctx, 0, func(link string) { links <- link })
		close(links)
	}()
	link, err := url.Parse(<-links)
	check(t, err)
	if link.Hostname() != "127.0.0.1" {
		t.Fatalf("the link is %q", link)
	}

	jar, err := cookiejar.New(nil)
	check(t, err)
	owner, stranger := &http.Client{Jar: jar}, &http.Client{}
	const runs = "/api/v1/namespaces/default/workflows"
	for _, step := range []struct {
		name, method, path, host string
		browser                  *http.Client
		status                   int
		body                     string
	}{
		{"a page without the link", "GET", "/", "", stranger, 401, "unseat ui"},
		{"data without the link", "GET", runs, "", stranger, 401, ""},
		{"a wrong token", "GET", "/?token=wrong", "", stranger, 401, ""},
		{"the link under another name", "GET", link.RequestURI(), "other.test", stranger, 421, ""},
		{"the link", "GET", link.RequestURI(), "", owner, 200, ""},
		{"the link again", "GET", link.RequestURI(), "", stranger, 401, ""},
		{"the page", "GET", "/", "", owner, 200, "/_app/"},
		{"no news feed", "GET", "/api/v1/settings", "", owner, 200, `"DisableNewsFetch":true`},
		{"no release check", "GET", "/api/v1/releases", "", owner, 200, "{}"},
		{"a listing", "GET", runs, "", owner, 200, `"run"`},
		{"a history", "GET", runs + "/run/history", "", owner, 200, "ACTIVITY_TASK_COMPLETED"},
		{"a query", "POST", runs + "/run/query/done", "", owner, 200, "queryResult"},
		{"a termination", "POST", runs + "/run/terminate", "", owner, 403, "read-only"},
		{"a start", "POST", runs + "/other", "", owner, 403, "read-only"},
		{"a signal that looks like a query", "POST", runs + "/query/signal/x", "", owner, 403, "read-only"},
	} {
		request, err := http.NewRequestWithContext(ctx, step.method, "http://"+link.Host+step.path, strings.NewReader("{}"))
		check(t, err)
		request.Host = step.host
		response, err := step.browser.Do(request)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode != step.status || !strings.Contains(string(body), step.body) {
			t.Errorf("%s: got %d %.300s, want %d with %q", step.name, response.StatusCode, body, step.status, step.body)
		}
	}

	stop()
	check(t, <-served)
}
