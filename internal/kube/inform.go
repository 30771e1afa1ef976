package kube

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Informer keeps its caller current with a collection. It holds only what Summarize makes of each object, and
// lists page by page, where client-go's own informer would first hold the whole collection in its raw form.
type Informer[T any] struct {
	Target Target
	// Summarize is told whether the object comes from a list. Then its earlier versions may have gone unseen.
	Summarize func(raw json.RawMessage, listed bool) T
	Put       func(T)
	Remove    func(T)
	// Report gets the outcome of each attempt to list or to watch.
	Report func(error)
}

// summary carries a T through client-go's informer, which needs its name.
type summary[T any] struct {
	metav1.PartialObjectMetadata
	value T
}

// Start runs the informer until ctx ends. It waits until the first list has been handled, and reports whether it was.
func (i Informer[T]) Start(ctx context.Context, client *Client) bool {
	with := func(handle func(T)) func(any) {
		return func(item any) {
			if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
				item = missed.Obj
			}
			if s, ok := item.(*summary[T]); ok {
				handle(s.value)
			}
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) { return i.list(ctx, client) },
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				changes, err := client.watch(ctx, i.Target, options)
				i.report(ctx, err)
				return changes, err
			},
		}, withoutStreamedLists{}),
		Transform: func(item any) (any, error) {
			if watched, ok := item.(*unstructured.Unstructured); ok {
				raw, err := watched.MarshalJSON()
				return i.summarize(raw, false), err
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: with(i.Put), UpdateFunc: func(_, item any) { with(i.Put)(item) }, DeleteFunc: with(i.Remove)},
	})
	go informer.RunWithContext(ctx)
	return cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
}

// withoutStreamedLists keeps the informer from asking for a list as a watch, which only some API servers give.
type withoutStreamedLists struct{}

func (withoutStreamedLists) IsWatchListSemanticsUnSupported() bool { return true }

func (i Informer[T]) summarize(raw json.RawMessage, listed bool) *summary[T] {
	var head struct {
		Metadata struct{ Namespace, Name string }
	}
	_ = json.Unmarshal(raw, &head)
	s := &summary[T]{value: i.Summarize(raw, listed)}
	s.Namespace = head.Metadata.Namespace
	s.Name = head.Metadata.Name
	return s
}

func (i Informer[T]) list(ctx context.Context, client *Client) (runtime.Object, error) {
	all := &metainternal.List{}
	var err error
	all.ResourceVersion, err = List(ctx, client, i.Target, func(raw json.RawMessage) { all.Items = append(all.Items, i.summarize(raw, true)) })
	if err != nil {
		i.report(ctx, err)
	}
	return all, err
}

func (i Informer[T]) report(ctx context.Context, err error) {
	// After an expired version the informer lists again by itself.
	if ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
		i.Report(err)
	}
}

// watch is a single attempt that lasts as long as its context.
func (c *Client) watch(ctx context.Context, t Target, options metav1.ListOptions) (watch.Interface, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	changes, err := conn.watches.Resource(t.Resource).Namespace(t.Namespace).Watch(ctx, options)
	return changes, classify(err, t)
}
