package op

import (
	"encoding/json"
	"errors"
	"strings"
)

// Repointing asks a removal to move what depends on its host. In JSON it is true, or the address to move to.
type Repointing struct {
	On bool
	// To is empty for the cluster's balanced address, or else a controller that stays.
	To string
}

// MarshalJSON implements [json.Marshaler].
func (r Repointing) MarshalJSON() ([]byte, error) {
	if r.To != "" {
		return json.Marshal(r.To)
	}
	return json.Marshal(r.On)
}

// UnmarshalJSON refuses an empty address, which is what a script's unset variable gives.
func (r *Repointing) UnmarshalJSON(data []byte) error {
	*r = Repointing{}
	if json.Unmarshal(data, &r.On) == nil {
		return nil
	}
	if json.Unmarshal(data, &r.To) != nil || strings.TrimSpace(r.To) == "" {
		return errors.New("want true, false, or an address in quotes")
	}
	r.On = true
	return nil
}
