package starter

import (
	"context"
	"errors"
	"iter"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// mostRereads bounds how often in a row a history is read again with no new event.
const mostRereads = 10

// events yields each event of a run once, as it happens, until the run ends or reading fails.
//
// The server rejects its own page token as invalid after a fail-over, and also when one of its
// notifications is late. So the history is then read from its start again.
func (c *Client) events(ctx context.Context, ref Ref) iter.Seq2[*history.HistoryEvent, error] {
	return func(yield func(*history.HistoryEvent, error) bool) {
		open := func() client.HistoryEventIterator {
			return c.temporal.GetWorkflowHistory(ctx, ref.Workflow, ref.Run, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		}
		var seen int64
		for pages, rereads := open(), 0; pages.HasNext(); {
			event, err := pages.Next()
			switch _, invalid := errors.AsType[*serviceerror.InvalidArgument](err); {
			case invalid && rereads < mostRereads:
				pages, rereads = open(), rereads+1
			case err != nil:
				yield(nil, err)
				return
			case event.GetEventId() > seen:
				if seen, rereads = event.GetEventId(), 0; !yield(event, nil) {
					return
				}
			}
		}
	}
}
