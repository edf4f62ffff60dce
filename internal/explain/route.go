package explain

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// Route is how the reader reaches a fleet. Its workers name the cluster in the commands that they suggest, and cannot
// know the rest.
type Route struct {
	Cluster string
	// Flags lead to the Temporal server. There are none if the environment does that.
	Flags []string
}

// Refusal returns a refusal whose commands take the route.
func (r Route) Refusal(refusal *op.Refusal) *op.Refusal {
	if refusal == nil {
		return nil
	}
	rerouted := *refusal
	rerouted.Next, rerouted.Commands = r.reroute(refusal.Next), r.rerouteAll(refusal.Commands)
	return &rerouted
}

// Result does the same for all the commands in a result.
func (r Route) Result(result op.Result) op.Result {
	result.Refusal = r.Refusal(result.Refusal)
	result.Notes, result.FollowUps = r.rerouteAll(result.Notes), r.rerouteAll(result.FollowUps)
	return result
}

func (r Route) rerouteAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = r.reroute(text)
	}
	return texts
}

// reroute leaves alone a text whose commands take the route already.
func (r Route) reroute(text string) string {
	cluster, flags := shellWords([]string{"--cluster", r.Cluster}), shellWords(r.Flags)
	if strings.Contains(text, cluster+flags) {
		return text
	}
	return strings.ReplaceAll(text, cluster, cluster+flags)
}

// shellWords quotes words for a shell, with a space before each.
func shellWords(words []string) (line string) {
	for _, word := range words {
		if word != "" {
			line += " " + shellword.Quote(word)
		}
	}
	return line
}
