package distro

import (
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// Recovery is how a person makes one survivor a cluster of its own. In a command, $service and $data stand for
// the survivor's service and data dir.
type Recovery struct {
	Steps []hostinfo.Instruction
	// Rejoins means that the steps also bring the other survivors back.
	Rejoins bool
}

// For fills in the survivor's names.
func (r Recovery) For(survivor hostinfo.Host) (steps []hostinfo.Instruction) {
	service := survivor.Distribution
	if survivor.Service != nil {
		service = survivor.Service.Name
	}
	names := strings.NewReplacer("$service", shellword.Quote(service), "$data", shellword.Quote(survivor.DataDir))
	for _, step := range r.Steps {
		filled := hostinfo.Instruction{On: step.On, Purpose: step.Purpose}
		for _, command := range step.Commands {
			filled.Commands = append(filled.Commands, names.Replace(command))
		}
		steps = append(steps, filled)
	}
	return steps
}
