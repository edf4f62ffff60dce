package drain

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// relistAfter is the least time between two lists, lest a proxy that cuts every watch cause a storm.
const relistAfter = time.Second

// source is the part of a typed client that lists, as L, and watches.
type source[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// follow keeps the state up to date with some objects, unless it already does. An informer would
// retry a failure in silence; here it ends the attempt, under the subject's name.
func follow[T, L runtime.Object](
	ctx context.Context, r *runner, subject string, from source[L], options metav1.ListOptions, apply func(change[T]),
) {
	if r.followed[subject] {
		return
	}
	r.followed[subject] = true
	deliver := func(c change[T]) { r.send(ctx, func() error { apply(c); return nil }) }
	r.tasks.Go(func() {
		for ctx.Err() == nil {
			pause := time.After(relistAfter)
			r.listing <- struct{}{}
			version, err := list(ctx, from, options, deliver)
			<-r.listing
			if err == nil {
				err = watchFrom(ctx, from, options, version, deliver)
			}
			if err != nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
				r.send(ctx, func() error { return fmt.Errorf("follow %s: %w", subject, err) })
				return
			}
			select {
			case <-pause:
			case <-ctx.Done():
			}
		}
	})
}

func list[T, L runtime.Object](
	ctx context.Context, from source[L], options metav1.ListOptions, deliver func(change[T]),
) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found, err := from.List(ctx, options)
	if err != nil {
		return "", err
	}
	all := change[T]{whole: true}
	err = meta.EachListItem(found, func(item runtime.Object) error {
		all.present = append(all.present, item.(T))
		return nil
	})
	if err != nil {
		return "", err
	}
	deliver(all)
	return meta.NewAccessor().ResourceVersion(found)
}

// watchFrom delivers changes until the watch ends.
func watchFrom[T, L runtime.Object](
	ctx context.Context, from source[L], options metav1.ListOptions, version string, deliver func(change[T]),
) error {
	options.ResourceVersion = version
	watcher, err := from.Watch(ctx, options)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(T)
		switch {
		case !ok:
			return apierrors.FromObject(event.Object)
		case event.Type == watch.Deleted:
			deliver(change[T]{deleted: []T{object}})
		default:
			deliver(change[T]{present: []T{object}})
		}
	}
	return nil
}
