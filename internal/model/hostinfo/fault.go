package hostinfo

import "slices"

// FaultKind is a way in which a host can be sick.
type FaultKind string

// The kinds of fault, with what a fault's Detail is.
const (
	DiskFull            FaultKind = "DiskFull"            // a folder on that disk
	NoInodes            FaultKind = "NoInodes"            // the same
	DiskReadOnly        FaultKind = "DiskReadOnly"        // the same
	ManagerFails        FaultKind = "ManagerFails"        // the service manager's own error
	ServiceMasked       FaultKind = "ServiceMasked"       // the service, which still runs
	BrokenConfiguration FaultKind = "BrokenConfiguration" // the file
)

// Fault is something on a host that would keep its service from starting again after a stop.
type Fault struct {
	Kind   FaultKind `json:"kind"`
	Detail string    `json:"detail"`
}

// Sick reports whether the host has any fault.
func (i Installation) Sick() bool { return len(i.Faults) > 0 }

// Has reports whether the host has a fault of this kind.
func (i Installation) Has(kind FaultKind) bool {
	return slices.ContainsFunc(i.Faults, func(fault Fault) bool { return fault.Kind == kind })
}
