package reason

import (
	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/codes"
)

// CertificatesLapsed means that etcd or the API cannot be used for certificates that are out of date.
type CertificatesLapsed struct {
	Lapses []certs.Lapse `json:"lapses"`
}

// Code returns AccessDenied.
func (CertificatesLapsed) Code() codes.Code { return codes.AccessDenied }
