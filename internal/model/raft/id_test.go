package raft_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/raft"
)

func TestParseID(t *testing.T) {
	for text, want := range map[string]raft.ID{
		"c3": 0xc3, " 0xC3\n": 0xc3, "00000000000000c3": 0xc3, "10": 0x10, "ffffffffffffffff": 1<<64 - 1,
	} {
		if got, err := raft.ParseID(text); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a hex", "0": "not a hex", "-1": "not a hex", "cp3": "not a hex",
		"1e+19": "not a hex", "1ffffffffffffffff": "not a hex",
		"10276657743932975437": "write 8e9e05c52164694d",
	} {
		if _, err := raft.ParseID(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestAnIDIsAStringInJSON(t *testing.T) {
	data, err := json.Marshal(map[raft.ID]raft.ID{0xa1: 1<<64 - 1})
	if want := `{"a1":"ffffffffffffffff"}`; string(data) != want || err != nil {
		t.Errorf("got %s, %v; want %s", data, err, want)
	}
}

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"c3", "0X8E9E05C52164694D", "10276657743932975437", "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := raft.ParseID(text)
		if (id == 0) != (err != nil) {
			t.Fatalf("%q: got %s, %v", text, id, err)
		}
		if again, _ := raft.ParseID(id.String()); again != id {
			t.Fatalf("%q: %s reads back as %s", text, id, again)
		}
	})
}
