package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) dependantRefusal(reason.Facts) *op.Refusal { return nil }

func (w Writer) dependantRemark(op.Remark) ([]string, bool) { return nil, false }

func (w Writer) dependantFinding(reason.Problem) *op.Finding { return nil }
