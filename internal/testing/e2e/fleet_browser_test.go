//go:build lab && tools

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/testing/lab"
)

// browser is one tab of Chromium, driven through its debugging pipe.
type browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	session           string
	sent              int
}

// devtoolsReply holds the fields of the few replies that we read.
type devtoolsReply struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value string }
}

func (f fleet) newBrowser() *browser {
	theirCommands, commands, err := os.Pipe()
	f.must(err)
	replies, theirReplies, err := os.Pipe()
	f.must(err)
	chromium := f.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1400,1500",
		"--user-data-dir="+filepath.Join(f.Home(), "chromium"))
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	f.must(chromium.Start())
	theirCommands.Close()
	theirReplies.Close()
	f.t.Cleanup(func() {
		commands.Close()
		replies.Close()
		_ = chromium.Wait() // it ends with its pipe
	})

	b := &browser{commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	tab := f.tell(b, "Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = f.tell(b, "Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, tab)).SessionID
	return b
}

func (f fleet) tell(b *browser, method, params string) devtoolsReply {
	f.t.Helper()
	b.sent++
	_, err := fmt.Fprintf(b.commands, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00",
		b.sent, b.session, method, params)
	f.must(err)
	f.must(b.replies.SetReadDeadline(time.Now().Add(lab.Patience)))
	for {
		message, err := b.reader.ReadBytes(0)
		f.must(err)
		var reply struct {
			ID     int
			Result devtoolsReply
		}
		if f.must(json.Unmarshal(message[:len(message)-1], &reply)); reply.ID == b.sent {
			return reply.Result
		}
	}
}

// The Web UI renders Markdown in frames.
const pageText = `document.body.innerText + ` +
	`[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument?.body?.innerHTML)`

// browse waits until the Web UI shows a run's details with each of mentions. With -artifacts it leaves screenshots.
func (f fleet) browse(b *browser, id, picture string, mentions ...string) {
	f.t.Helper()
	run, err := f.client.DescribeWorkflowExecution(f.t.Context(), id, "")
	f.must(err)
	for tab, mentions := range map[string][]string{"user-metadata": mentions,
		"timeline": {"Read the members and Kubernetes"}} {
		url := fmt.Sprintf("%s/namespaces/default/workflows/%s/%s/%s", f.ui, id,
			run.GetWorkflowExecutionInfo().GetExecution().GetRunId(), tab)
		var loaded time.Time
		err := lab.Await(url, func(context.Context) error {
			// The UI retries nothing: not a busy worker, nor a request that Chromium dropped because
			// another lab changed the network.
			if time.Since(loaded) > 15*time.Second {
				loaded = time.Now()
				f.tell(b, "Page.navigate", fmt.Sprintf(`{"url":%q}`, url))
			}
			page := f.tell(b, "Runtime.evaluate", fmt.Sprintf(`{"expression":%q}`, pageText)).Result.Value
			for _, mention := range mentions {
				if !strings.Contains(page, mention) {
					return fmt.Errorf("%q is missing from:\n%s", mention, page)
				}
			}
			return nil
		})
		f.must(os.WriteFile(filepath.Join(f.t.ArtifactDir(), picture+"-"+tab+".png"),
			f.tell(b, "Page.captureScreenshot", "{}").Data, 0o644))
		f.must(err)
	}
}
