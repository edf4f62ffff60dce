// Package paged reads long lists from an API server.
package paged

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// Size is the number of items in a page.
const Size = 500

// Each calls visit with each item of a list, in order. The timeout is for one page. While it visits a page it
// reads the next and no more, so it never holds the whole list. A list with a label selector is read in one
// request: it is short, and pages would make the server search for it in many steps. A limit in the
// options has it read in pages all the same.
func Each[List, Item runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error),
	options metav1.ListOptions, timeout time.Duration, visit func(Item),
) error {
	pages := pager.ListPager{PageFn: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return list(ctx, options)
	}}
	if options.LabelSelector == "" {
		pages.PageSize = Size
	}
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}
