package starter

import (
	"context"
	"slices"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// brokenOff stands in for a race in the server that no test can bring about at will. Each reading of
// its history of five events breaks off after the next of its counts.
type brokenOff struct {
	client.Client
	counts []int64
	read   int64
}

func (b *brokenOff) GetWorkflowHistory(
	context.Context, string, string, bool, enums.HistoryEventFilterType,
) client.HistoryEventIterator {
	b.read = 0
	return b
}

func (b *brokenOff) HasNext() bool { return b.read < 5 }

func (b *brokenOff) Next() (*history.HistoryEvent, error) {
	if len(b.counts) > 0 && b.read == b.counts[0] {
		b.counts = b.counts[1:]
		return nil, serviceerror.NewInvalidArgument("the versioned transitions don't match")
	}
	b.read++
	return &history.HistoryEvent{EventId: b.read}, nil
}

func TestARejectedPageTokenLosesAndRepeatsNoEvent(t *testing.T) {
	for _, c := range []struct{ counts, want []int64 }{
		{[]int64{2, 2, 1, 4}, []int64{1, 2, 3, 4, 5}},
		{slices.Repeat([]int64{2}, 100), []int64{1, 2, 0}}, // zero is the error, in place of an endless loop
	} {
		var got []int64
		for event, err := range New(&brokenOff{counts: c.counts}, Options{}).events(t.Context(), Ref{}) {
			if got = append(got, event.GetEventId()); (err == nil) == (event == nil) {
				t.Fatalf("got %v and %v", event, err)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got events %v, want %v", got, c.want)
		}
	}
}
