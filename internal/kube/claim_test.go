package kube

import (
	"encoding/json"
	"testing"

	"github.com/unseat/unseat/internal/decide/claim"
)

func FuzzDecodeClaim(f *testing.F) {
	for _, seed := range []string{
		`{"format":1,"epoch":3,"hold":{"subject":{"name":"cp3","memberID":"c3"},"sends":["a"]}}`, `{"format":2}`,
		`{"format":1,"epoch":`, "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if decoded, err := DecodeClaim(text); err == nil && (decoded.Format > claim.Format || !json.Valid([]byte(text))) {
			t.Errorf("%q was read as the claim %+v", text, decoded)
		}
	})
}
