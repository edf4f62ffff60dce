package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) identityRefusal(reason.Facts) *op.Refusal { return nil }

func (w Writer) identityRemark(op.Remark) ([]string, bool) { return nil, false }

func (w Writer) identityFinding(reason.Problem) *op.Finding { return nil }
