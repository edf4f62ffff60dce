package paged_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/kube/paged"
)

// server has 1200 Nodes, and notes the limit of each request.
type server struct {
	limits []int64
	// failure is the answer to every request but the first.
	failure error
}

func (s *server) list(_ context.Context, options metav1.ListOptions) (*corev1.NodeList, error) {
	if s.limits = append(s.limits, options.Limit); len(s.limits) > 1 && s.failure != nil {
		return nil, s.failure
	}
	page := &corev1.NodeList{}
	first, _ := strconv.Atoi(options.Continue)
	for i := first; i < 1200; i++ {
		if options.Limit > 0 && len(page.Items) == int(options.Limit) {
			page.Continue = strconv.Itoa(i)
			break
		}
		page.Items = append(page.Items, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}})
	}
	return page, nil
}

func TestEachVisitsAllInOrder(t *testing.T) {
	for selector, limits := range map[string][]int64{"": {500, 500, 500}, "role=control-plane": {0}} {
		s, visited := &server{}, 0
		options := metav1.ListOptions{LabelSelector: selector}
		err := paged.Each(t.Context(), s.list, options, time.Minute, func(node *corev1.Node) {
			if node.Name == strconv.Itoa(visited) {
				visited++
			}
		})
		if err != nil || visited != 1200 || !slices.Equal(s.limits, limits) {
			t.Errorf("selector %q: visited %d with limits %v, and error %v", selector, visited, s.limits, err)
		}
	}
}

func TestAListThatBreaksOffIsAnError(t *testing.T) {
	s := &server{failure: errors.New("expired")}
	err := paged.Each(t.Context(), s.list, metav1.ListOptions{}, time.Minute, func(*corev1.Node) {})
	if !errors.Is(err, s.failure) {
		t.Errorf("got %v", err)
	}
}
