package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/reason"
)

// The claim is JSON under one key of one ConfigMap.
const (
	claimNamespace = "kube-system"
	claimName      = "unseat-claim"
	claimKey       = "claim"
)

// Claim reads the claim. A cluster that never had one has the zero claim.
func (c *Client) Claim(ctx context.Context) (claims.Claim, error) {
	_, current, err := c.readClaim(ctx)
	return current, err
}

// ChangeClaim applies change by compare-and-swap, again if someone else came first, and returns the
// claim as it then stands. After an error the change may or may not have been made.
func (c *Client) ChangeClaim(
	ctx context.Context, change func(claims.Claim) (claims.Claim, error),
) (claims.Claim, error) {
	for {
		stored, current, err := c.readClaim(ctx)
		if err != nil {
			return current, err
		}
		changed, err := change(current)
		if err != nil || reflect.DeepEqual(changed, current) {
			return current, err
		}
		if err := c.writeClaim(ctx, stored, changed); !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return changed, err
		}
	}
}

func (c *Client) readClaim(ctx context.Context) (*corev1.ConfigMap, claims.Claim, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := c.Typed.CoreV1().ConfigMaps(claimNamespace).Get(ctx, claimName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: claimName}}, claims.Claim{}, nil
	}
	if err != nil {
		return nil, claims.Claim{}, fmt.Errorf("read the claim: %w", err)
	}
	current, err := DecodeClaim(stored.Data[claimKey])
	return stored, current, err
}

// DecodeClaim reads a stored claim, and refuses one that it might misread.
func DecodeClaim(text string) (claims.Claim, error) {
	var current claims.Claim
	err := json.Unmarshal([]byte(text), &current)
	switch {
	case current.Format > claim.Format:
		return claims.Claim{}, reason.Of(reason.StoredClaimNewer{Format: current.Format, Known: claim.Format})
	case err != nil:
		stored := k8s.Object{Kind: "ConfigMap", Namespace: claimNamespace, Name: claimName}
		return claims.Claim{}, reason.Of(reason.StoredClaimInvalid{ConfigMap: stored, Error: err.Error()})
	}
	return current, nil
}

func (c *Client) writeClaim(ctx context.Context, stored *corev1.ConfigMap, changed claims.Claim) error {
	ctx, cancel := context.WithTimeout(ctx, admission.WriteTimeout)
	defer cancel()
	changed.Format = claim.FormatOf(changed)
	text, err := json.MarshalIndent(changed, "", " ")
	if err != nil {
		return err
	}
	stored.Data = map[string]string{claimKey: string(text)}
	configMaps := c.Typed.CoreV1().ConfigMaps(claimNamespace)
	if stored.ResourceVersion == "" {
		_, err = configMaps.Create(ctx, stored, metav1.CreateOptions{})
	} else {
		_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("write the claim: %w", err)
	}
	return nil
}
