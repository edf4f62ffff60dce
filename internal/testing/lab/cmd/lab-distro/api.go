//go:build linux

package main

import (
	"context"
	"encoding/json"
	"log"
	"net/netip"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const (
	requestTimeout = 5 * time.Second
	retryPause     = 100 * time.Millisecond
	renewEvery     = time.Second
	// restoreEvery is how many renewals pass between looks for deleted objects.
	restoreEvery = 2
	leasesPath   = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"
)

// apiClient talks to one API server.
type apiClient struct {
	*typedcore.CoreV1Client
}

// object is a Kubernetes object or a part of one, for server-side apply.
type object = map[string]any

// keep runs work against one API server after another, moving on whenever it fails, until ctx ends.
// Like a real kubelet, it stays with a controller that its kubeconfig names.
func keep(ctx context.Context, kubeconfig string, work func(context.Context, *apiClient) error) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, config.ServerName = -1, "localhost"
	named, _ := netip.ParseAddrPort(strings.TrimPrefix(config.Host, "https://"))
	var lastFailure string
	for turn := 0; ctx.Err() == nil; turn++ {
		servers, err := guest.Load[[]netip.Addr](guest.APIServersFile)
		if slices.Contains(servers, named.Addr()) {
			servers = []netip.Addr{named.Addr()}
		}
		if err == nil && len(servers) > 0 {
			config.Host = "https://" + netip.AddrPortFrom(servers[turn%len(servers)], 6443).String()
			var core *typedcore.CoreV1Client
			if core, err = typedcore.NewForConfig(config); err == nil {
				err = work(ctx, &apiClient{core})
			}
		}
		if err != nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			log.Print(lastFailure)
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
	}
	return nil
}

// heartbeat calls renew every second, and restore before it now and then, while the member is alive.
func heartbeat(ctx context.Context, own *member, restore func(memberID uint64) error, renew func() error) error {
	ticker := time.NewTicker(renewEvery)
	defer ticker.Stop()
	for beat := 0; ; beat++ {
		id, err := own.alive(ctx)
		if err == nil && beat%restoreEvery == 0 {
			err = restore(id)
		}
		if err == nil {
			err = renew()
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
	}
}

// missing reads the object at path into found, and reports whether there is none.
func (a *apiClient) missing(ctx context.Context, path string, found any) (bool, error) {
	body, err := a.RESTClient().Get().AbsPath(path).Timeout(requestTimeout).MaxRetries(0).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, json.Unmarshal(body, found)
}

// apply creates or updates the object at path. Unlike a plain create, the API server does not hold
// it back for two seconds when the object's definition is new.
func (a *apiClient) apply(ctx context.Context, own *member, path string, value object) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if _, err := own.alive(ctx); err != nil {
		return err
	}
	return a.RESTClient().Patch(types.ApplyPatchType).AbsPath(path).Timeout(requestTimeout).MaxRetries(0).
		VersionedParams(&metav1.PatchOptions{FieldManager: "k0s", Force: new(true)}, scheme.ParameterCodec).
		Body(body).Do(ctx).Error()
}

func (a *apiClient) renewLease(ctx context.Context, own *member, metadata object, holder string, seconds int) error {
	return a.apply(ctx, own, leasesPath+metadata["name"].(string), object{
		"apiVersion": "coordination.k8s.io/v1",
		"kind":       "Lease",
		"metadata":   metadata,
		"spec":       object{"holderIdentity": holder, "leaseDurationSeconds": seconds, "renewTime": metav1.NowMicro()},
	})
}
