package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// fleet is the automated Applications of one ApplicationSet, which deploy into a namespace of its name.
type fleet struct {
	*argoLab
	name string
	size int
}

const fleetManifests = `
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  generators: [{list: {elements: [%[2]s]}}]
  template:
    metadata: {name: "%[1]s-{{number}}", labels: {fleet: %[1]s}}
    spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}, %[3]s}
`

const automated = ", syncPolicy: {automated: {}}"

// newFleet creates the ApplicationSet. spec holds the template's sources and sync policy, as entries of a YAML flow map.
func (a *argoLab) newFleet(ctx context.Context, name string, size int, spec string) (fleet, error) {
	elements := make([]string, size)
	for i := range elements {
		elements[i] = fmt.Sprintf(`{number: "%d"}`, i)
	}
	return fleet{a, name, size}, a.Create(ctx, "", fmt.Sprintf(fleetManifests, name, strings.Join(elements, ", "), spec))
}

// remove does the garbage collector's part too, and leaves the workloads.
func (f fleet) remove(ctx context.Context) error {
	if err := f.Dynamic.Resource(testenv.ArgoCDResource("applicationsets")).Namespace("argocd").Delete(ctx, f.name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return f.Dynamic.Resource(testenv.ArgoCDResource("applications")).Namespace("argocd").
		DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "fleet=" + f.name})
}

func poll(ctx context.Context, what string, period time.Duration, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, period, 30*time.Minute, true, done); err != nil {
		return fmt.Errorf("waiting until %s: %w", what, err)
	}
	return nil
}

// pause grows with a large fleet, so that looking at it takes little from Argo CD.
func (f fleet) pause(forHundred time.Duration) time.Duration {
	return forHundred * time.Duration(max(1, f.size/100))
}

// deployed waits until the values of each workload hold the tag so many times.
func (f fleet) deployed(ctx context.Context, tag string, times int) error {
	return poll(ctx, "each workload of "+f.name+" has "+tag, f.pause(250*time.Millisecond), func(ctx context.Context) (bool, error) {
		workloads, err := f.Client.CoreV1().ConfigMaps(f.name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		right := 0
		for _, workload := range workloads.Items {
			if strings.Count(workload.Data["values"], `"`+tag+`"`) == times {
				right++
			}
		}
		return right == f.size, nil
	})
}

// allAre waits until each Application has the sync status and nothing under way, and returns how often they have synced in all.
func (f fleet) allAre(ctx context.Context, status string) (syncs int64, err error) {
	applications := f.Dynamic.Resource(testenv.ArgoCDResource("applications")).Namespace("argocd")
	err = poll(ctx, "each Application of "+f.name+" is "+status, f.pause(2*time.Second), func(ctx context.Context) (bool, error) {
		list, err := applications.List(ctx, metav1.ListOptions{LabelSelector: "fleet=" + f.name})
		if err != nil {
			return false, err
		}
		syncs = 0
		for _, app := range list.Items {
			if testenv.Field(&app, "operation") != nil || testenv.Field(&app, "status.sync.status") != status {
				return false, nil
			}
			syncs += syncsOf(&app)
		}
		return len(list.Items) == f.size, nil
	})
	return syncs, err
}

// syncsOf reads the last entry of the history, whose ids count from zero.
func syncsOf(app *unstructured.Unstructured) int64 {
	history, _ := testenv.Field(app, "status.history").([]any)
	if len(history) == 0 {
		return 0
	}
	last, _ := history[len(history)-1].(map[string]any)
	id, _ := last["id"].(int64)
	return id + 1
}

// changing returns a contender that times change until each workload has the new tag so many times. Its note
// gives the highest counts of a run. The fleet must be on its way to firstTag.
func (f fleet) changing(ctx context.Context, name string, rounds, times int, change func(tag string) error) (*contender, error) {
	if err := f.deployed(ctx, firstTag, times); err != nil {
		return nil, err
	}
	syncsBefore, err := f.allAre(ctx, "Synced")
	var most work
	c := &contender{name: name, rounds: rounds}
	c.run = func() (sample, error) {
		tag := fmt.Sprint("round-", len(c.samples)+1)
		before, err := f.workSoFar(ctx)
		if err != nil {
			return sample{}, err
		}
		start := time.Now()
		changed := make(chan error, 1)
		waiting, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go func() {
			err := change(tag)
			if err != nil {
				cancel(err)
			}
			changed <- err
		}()
		deployErr := f.deployed(waiting, tag, times)
		s := sample{wall: time.Since(start)}
		if err := cmp.Or(<-changed, deployErr); err != nil {
			return s, err
		}
		syncs, err := f.allAre(ctx, "Synced")
		c.syncs = max(c.syncs, syncs-syncsBefore)
		syncsBefore = syncs
		after, workErr := f.workSoFar(ctx)
		most = work{
			renders: max(most.renders, after.renders-before.renders), requests: max(most.requests, after.requests-before.requests),
			terraform: max(most.terraform, after.terraform-before.terraform),
		}
		each := func(count int64) float64 { return float64(count) / float64(f.size) }
		c.note = fmt.Sprintf("  for each Application: %.2f renders, %.2f syncs, %.1f API requests (%.2f of Terraform)",
			each(most.renders), each(c.syncs), each(most.requests), each(most.terraform))
		// A large fleet takes an hour, so each run is shown as it ends.
		fmt.Fprintf(os.Stderr, "%s, %s: %.1f s%s\n", name, tag, s.wall.Seconds(), c.note)
		err = cmp.Or(err, workErr)
		return s, cmp.Or(err, f.deployed(ctx, tag, times))
	}
	return c, err
}
