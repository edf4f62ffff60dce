package parse

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Login is a newcomer as a request names it: [user@]address[:port], where the address may be any name of the host.
type Login struct {
	User, Address string
	Port          int
}

var loginName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// Newcomer splits the name of a newcomer, and reports whether it is well formed.
func Newcomer(name string) (login Login, ok bool) {
	login.Address = strings.TrimSpace(name)
	if at := strings.LastIndex(login.Address, "@"); at >= 0 {
		login.User, login.Address = login.Address[:at], login.Address[at+1:]
		if login.User == "" || login.User[0] == '-' || strings.ContainsFunc(login.User, unicode.IsSpace) {
			return login, false
		}
	}
	if address, port, err := net.SplitHostPort(login.Address); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return login, false
		}
		login.Address, login.Port = address, int(number)
	}
	login.Address = strings.Trim(login.Address, "[]")
	return login, netname.IsIP(login.Address) || loginName.MatchString(login.Address)
}

// joinOptions are the options that apply to a join that removes nothing.
var joinOptions = []string{"reset", "requireApproval", "approvalTimeout", "dryRun", "joinTimeout", "updateInventory"}

// checkJoin checks the fields that concern a newcomer, in a request of any kind.
func checkJoin(r op.Request) *reason.Reason {
	bad := func(fault reason.JoinFault, value string) *reason.Reason {
		return reason.Of(reason.InvalidJoin{Fault: fault, Value: fmt.Sprintf("%.80s", value)})
	}
	_, wellFormed := Newcomer(r.New)
	switch {
	case r.Old != "":
		return bad(reason.FaultStrayOld, r.Old)
	case !r.Joins() && r.JoinTimeout != 0:
		return bad(reason.FaultNoNewcomer, "joinTimeout")
	case !r.Joins():
		return nil
	case !wellFormed || len(r.New) > maxName || strings.ContainsFunc(r.New, unicode.IsControl):
		return bad(reason.FaultBadNewcomer, r.New)
	case r.Batch() || r.OfMachines():
		return bad(reason.FaultJoinOfSeveral, "")
	case r.JoinTimeout < 0:
		return breaks(reason.FaultNegativeTimeout)
	}
	for _, option := range r.Options() {
		if !r.Replaces() && !slices.Contains(joinOptions, option.Field) {
			return bad(reason.FaultRemovalOption, option.Field)
		}
	}
	return nil
}
