package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) drainRefusal(reason.Facts) *op.Refusal { return nil }

func (w Writer) drainRemark(op.Remark) ([]string, bool) { return nil, false }
