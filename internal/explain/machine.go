package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) machineRefusal(reason.Facts) *op.Refusal { return nil }

func (w Writer) machineRemark(op.Remark) ([]string, bool) { return nil, false }

func (w Writer) machineFinding(reason.Problem) *op.Finding { return nil }
