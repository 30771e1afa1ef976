package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// gather is how long a refresh waits for the other writes of the same apply.
const gather = 50 * time.Millisecond

// Refresher makes the Applications that refer to an object render again.
// Calls that overlap share one listing, and one patch for each Application.
type Refresher struct {
	Client *kube.Client
	// Namespaces hold the Applications; "*" is all.
	Namespaces []string
	// ValuesNamespace is what a reference without a namespace means.
	ValuesNamespace string
	// Timeout bounds the wait for Argo CD's controller; zero means two minutes.
	Timeout time.Duration

	mu   sync.Mutex
	next *batch
	// apps holds a lock for each Application, so that our own batches never race.
	apps sync.Map
}

type batch struct {
	done   chan struct{}
	failed map[kube.ID][]error
}

// PendingError is a refresh that did not happen for a reason outside this run:
// no permission, no answer from the controller, or an Application that does not render.
type PendingError struct{ error }

// Refresh returns when the Applications that refer to ids have been told. The
// error is a PendingError if each failure is one.
func (r *Refresher) Refresh(ctx context.Context, ids ...kube.ID) error {
	r.mu.Lock()
	if r.next == nil {
		r.next = &batch{done: make(chan struct{}), failed: map[kube.ID][]error{}}
		go r.run(context.WithoutCancel(ctx), r.next)
	}
	b := r.next
	for _, id := range ids {
		b.failed[id] = nil
	}
	r.mu.Unlock()

	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-b.done:
	}
	var failures []error
	pending := true
	for _, id := range ids {
		for _, err := range b.failed[id] {
			if !slices.Contains(failures, err) {
				failures, pending = append(failures, err), pending && errors.As(err, new(PendingError))
			}
		}
	}
	if len(failures) == 0 {
		return nil
	}
	err := errors.New(errors.Join(failures...).Error())
	if pending {
		return PendingError{err}
	}
	return err
}

func (r *Refresher) run(ctx context.Context, b *batch) {
	defer close(b.done)
	time.Sleep(gather)
	// A write that comes after this may be missed by the render, so it starts a new batch.
	r.mu.Lock()
	r.next = nil
	r.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Timeout, 2*time.Minute))
	defer cancel()
	apps, listErr := r.list(ctx)
	if listErr != nil {
		for id := range b.failed {
			b.failed[id] = []error{listErr}
		}
	}
	var (
		wg       sync.WaitGroup
		outcomes = make([]error, len(apps))
		causes   = make([][]kube.ID, len(apps))
	)
	changed := func(id kube.ID) bool { _, ok := b.failed[id]; return ok }
	for i, app := range apps {
		if _, causes[i] = r.affected(app, changed); len(causes[i]) > 0 {
			wg.Go(func() { outcomes[i] = r.refresh(ctx, app, changed) })
		}
	}
	wg.Wait()
	for i, err := range outcomes {
		for _, id := range causes[i] {
			if err != nil {
				b.failed[id] = append(b.failed[id], err)
			}
		}
	}
}

// list returns what it could, also on failure.
func (r *Refresher) list(ctx context.Context) (apps []*application, failure error) {
	namespaces := r.Namespaces
	if slices.Contains(namespaces, "*") {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		var list struct{ Items []*application }
		err := r.Client.Read(ctx, kube.Target{Resource: applications, Namespace: namespace}, &list)
		// Without Argo CD there is nothing to refresh.
		if err != nil && !errors.Is(err, kube.ErrNoResource) {
			failure = cmp.Or(failure, explain("listing Applications", namespace, err))
		}
		apps = append(apps, list.Items...)
	}
	return apps, failure
}

// affected returns the sources of app that refer to a changed object, and those objects.
func (r *Refresher) affected(app *application, changed func(kube.ID) bool) (sources []pluginSource, ids []kube.ID) {
	if app.Metadata.DeletionTimestamp != nil {
		return nil, nil
	}
	for _, s := range app.pluginSources() {
		before := len(ids)
		for _, o := range s.references() {
			// Terraform changes the revision in its own Applications, once all are written.
			follows := o.Revision != "" && app.Metadata.Annotations[managedAnnotation] != ""
			if id := o.ID(r.ValuesNamespace); changed(id) && !follows {
				ids = append(ids, id)
			}
		}
		if len(ids) > before {
			sources = append(sources, s)
		}
	}
	return sources, ids
}

// references is empty for an invalid list: that does not render, and mending it renders anew.
func (s pluginSource) references() []*source.Object {
	params, _ := decodeParameters(slices.DeleteFunc(slices.Clone(s.plugin.Parameters), func(p parameter) bool { return p.Name != sourcesParameter }))
	var objects []*source.Object
	for _, entry := range params.Sources {
		if entry.Object != nil {
			objects = append(objects, entry.Object)
		}
	}
	return objects
}

func (r *Refresher) refresh(ctx context.Context, app *application, changed func(kube.ID) bool) error {
	lock, _ := r.apps.LoadOrStore(app.target(), new(sync.Mutex))
	mu := lock.(*sync.Mutex) //nolint:forcetypeassert // the map holds nothing else
	mu.Lock()
	defer mu.Unlock()

	var err error
	if sources, _ := r.affected(app, changed); app.keepsToken(sources) {
		err = r.changeToken(ctx, app, changed)
	} else {
		err = r.hardRefresh(ctx, app)
	}
	if err == nil || errors.Is(err, kube.ErrNotFound) {
		return nil
	}
	return explain("refreshing "+app.String(), app.Metadata.Namespace, err)
}

func explain(doing, namespace string, err error) error {
	switch {
	case errors.Is(err, kube.ErrForbidden):
		where := "a Role in the namespace " + namespace
		if namespace == "" {
			where = "a ClusterRole"
		}
		return PendingError{fmt.Errorf(`%s: permission denied. Grant this rule in %s, or set refresh = false in the provider's argocd argument:

  {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, patch]}`, doing, where)}
	case errors.As(err, new(PendingError)):
		return PendingError{fmt.Errorf("%s: %w", doing, err)}
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
}
