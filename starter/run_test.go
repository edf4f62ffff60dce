package starter

import (
	"testing"

	"github.com/unseat/unseat/workflows"
)

func TestATerminatedRunHasOnlyASideThatIsCertain(t *testing.T) {
	for _, c := range []struct {
		hosts          []string
		recorded, want workflows.Side
	}{
		{recorded: workflows.Before, want: workflows.Before},
		{recorded: workflows.Unknown, want: workflows.Unknown},
		{recorded: workflows.After, want: workflows.After},
		{recorded: "", want: workflows.Unknown}, // an earlier release wrote it
		{hosts: []string{"cp3", "cp4"}, recorded: workflows.After, want: workflows.Unknown},
	} {
		run := removingCP3()
		run.Status.Request.Hosts, run.Status.Result.Side = c.hosts, c.recorded
		if got := run.cutShort("terminated").Side; got != c.want {
			t.Errorf("%q with hosts %q became %q, want %q", c.recorded, c.hosts, got, c.want)
		}
	}
}
