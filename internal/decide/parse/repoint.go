package parse

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

var apiAddress = regexp.MustCompile(`(?i)^(https://)?(\[[0-9a-f:.]+\]|[0-9a-z][0-9a-z.-]{0,252})(:\d+)?/?$`)

func checkRepoint(asked op.Repointing) *reason.Reason {
	to := depend.ParseEndpoint(asked.To)
	port, err := strconv.ParseUint(cmp.Or(to.Port, "1"), 10, 16)
	wellFormed := apiAddress.MatchString(asked.To) || netname.IsIP(asked.To)
	if asked.To == "" || wellFormed && to.Host != "" && err == nil && port > 0 {
		return nil
	}
	return reason.Of(reason.BadRepointAddress{Value: fmt.Sprintf("%.80s", asked.To)})
}
