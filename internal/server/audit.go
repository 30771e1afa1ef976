package server

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// keepHistory has a monitor of its own, since its problems must not show in the Lease, where an apply would take them for a failed delivery.
func (s *server) keepHistory(ctx context.Context, event history.EventFunc) {
	m := newMonitor(s.Log, s.metrics)
	recorder := &history.Recorder{
		Cluster: s.Cluster, Namespace: s.ValuesNamespace, Kinds: []kube.Kind{kube.ConfigMap}, Limit: s.History,
		Report: func(err error) { m.wrote("history", err) }, Event: event,
	}
	if s.WatchSecrets {
		recorder.Kinds = append(recorder.Kinds, kube.Secret)
	}
	recorder.Run(ctx)
}

// newEvents writes Events in the background until ctx ends. The warnings on one object are merged and slowed down, as usual, but each change gets its own.
func newEvents(ctx context.Context, typed kube.Typed) history.EventFunc {
	group := func(e *corev1.Event) string {
		if e.Type == corev1.EventTypeNormal {
			return string(e.InvolvedObject.UID) + e.Message
		}
		return string(e.InvolvedObject.UID)
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: group,
		KeyFunc:     func(e *corev1.Event) (string, string) { return group(e), e.Message },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: typed.Events("")})
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "helmbridge"})
	return func(id kube.ID, uid, eventType, reason, message string) {
		object := &corev1.ObjectReference{APIVersion: "v1", Kind: string(id.Kind), Namespace: id.Namespace, Name: id.Name, UID: types.UID(uid)}
		if ctx.Err() == nil {
			recorder.Event(object, eventType, reason, message)
		}
	}
}
