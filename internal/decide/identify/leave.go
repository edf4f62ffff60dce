package identify

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
)

// asksToLeave words a record's request to leave.
func asksToLeave(record k8s.Record) string {
	switch {
	case record.Annotations == "":
		return record.String() + " has spec.leave set"
	case record.Deleting:
		return record.String() + " is being deleted, and its member with it"
	}
	return record.String() + " has the annotation " + record.Annotations + "remove"
}

// clearLeave returns the command that takes back a record's request to leave.
func clearLeave(record k8s.Record) string {
	// The API server allows nothing in a name that a shell would act on.
	switch {
	case record.Annotations != "" && record.Deleting:
		return "A deletion cannot be taken back: join the host again afterwards."
	case record.Annotations != "":
		return fmt.Sprintf("kubectl annotate node %s %sremove-", record.Name, record.Annotations)
	}
	return fmt.Sprintf(`kubectl patch %s %s --type merge -p '{"spec":{"leave":false}}'`, strings.ToLower(record.Kind), record.Name)
}
