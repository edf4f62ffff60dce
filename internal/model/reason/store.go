package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
)

// StoreFault is what is wrong with the embedded server's store.
type StoreFault string

// The faults of a store.
const (
	StoreFull       StoreFault = "full"
	StoreDamaged    StoreFault = "damaged"
	StoreUnwritable StoreFault = "unwritable"
)

// StoreBroken is a store in which no run can be recorded.
type StoreBroken struct {
	Dir   string     `json:"dir"`
	Fault StoreFault `json:"fault"`
	Error string     `json:"error,omitempty"`
	// Free and Needed are in bytes.
	Free   uint64 `json:"free"`
	Needed uint64 `json:"needed"`
	// Subject is set if the removal of a host was under way.
	Subject *claims.Subject `json:"subject,omitempty"`
}

// Code returns StoreUnusable.
func (StoreBroken) Code() codes.Code { return codes.StoreUnusable }
