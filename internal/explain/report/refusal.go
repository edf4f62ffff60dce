package report

import (
	"strings"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// Refusal says why a command ended short, and the way on. Bad input gets one line.
// The state, if there is one, says where that has left the cluster.
func Refusal(style Style, refusal *op.Refusal, state string) string {
	p := page{style: style}
	if explain.BadInput(refusal.Code) {
		p.line(plain, "unseat: %s", oneLine(refusal))
		return p.String()
	}
	p.refusal(refusal, state)
	return p.String()
}

func oneLine(refusal *op.Refusal) string {
	line := refusal.Message
	if refusal.Code == codes.UnknownHost && len(refusal.Evidence) > 0 {
		line += "; " + refusal.Evidence[0]
	}
	return strings.Join(strings.Fields(line), " ")
}

func (p *page) refusal(refusal *op.Refusal, state string) {
	p.gap()
	p.spans(span{bad, string(refusal.Code) + ": "}, span{strong, refusal.Message})
	for _, line := range refusal.Evidence {
		p.line(plain, "  - %s", line)
	}
	if state != "" {
		p.gap()
		p.line(strong, "%s", state)
	}
	if refusal.Next != "" {
		p.gap()
		p.advice("", refusal.Next)
	}
}
