package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) quorumRefusal(reason.Facts) *op.Refusal { return nil }
