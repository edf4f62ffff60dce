package op_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/unseat/unseat/internal/model/op"
)

var badRequests = map[string]string{
	`{"dryrun":true}`:                   `it is spelt "dryRun"`,
	`{"dry_run":true}`:                  `it is spelt "dryRun"`,
	`{"force":true}`:                    `unknown field "force"; the fields are cluster, host`,
	`{"dryRun":true,"dryRun":false}`:    `"dryRun" is given twice`,
	`{"dryRun":"true"}`:                 `"dryRun": want true or false`,
	`{"memberID":10276657743932975437}`: `"memberID": want a string in quotes`,
	`{"memberID":"cp3"}`:                `"memberID": ID "cp3" is not a hex number`,
	`{"memberIDs":[ ]}`:                 `"memberIDs": it is empty`,
	`{"drainTimeout":"10"}`:             `"drainTimeout": time: missing unit`,
	`{"host":"cp3"}{"dryRun":true}`:     "after top-level value",
	`{"host":"cp3"`:                     "unexpected end",
	`["cp3"]`:                           "not a JSON object",
}

func TestARequestIsDecodedStrictly(t *testing.T) {
	for input, want := range badRequests {
		if err := json.Unmarshal([]byte(input), new(op.Request)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", input, err, want)
		}
	}
	var got op.Request
	err := json.Unmarshal([]byte(`{"cluster":"prod","memberID":"C3","dryRun":true,"drainTimeout":"90s"}`), &got)
	want := op.Request{Cluster: "prod", MemberID: 0xc3, DryRun: true, DrainTimeout: op.Duration(90 * time.Second)}
	if !cmp.Equal(got, want) || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"cluster":"prod","host":"cp3","memberID":"c3","gone":true,"approvalTimeout":"1h"}`)
	for input := range badRequests {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var request, again op.Request
		if json.Unmarshal([]byte(input), &request) != nil {
			return
		}
		data, err := json.Marshal(request)
		if err != nil || json.Unmarshal(data, &again) != nil || !cmp.Equal(again, request, cmpopts.EquateEmpty()) {
			t.Fatalf("%s reads as %+v, and back from %s as %+v (%v)", input, request, data, again, err)
		}
	})
}
