// Package machine decides what to do about the Machines of Cluster API and OpenShift. It does no I/O
// and reads no clock; package machineapi reads and changes the objects.
//
// Marking a Machine deleted cannot be undone and destroys its instance. So a removal leaves the
// Machine alone until the member has left, and then only lets it past the stages that the removal has
// already done itself. No hook is ever lifted, and the one finalizer that may be dropped is that which
// waits for an instance that never was.
package machine
