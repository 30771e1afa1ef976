// Package protocol is how the provider and the server speak to each other, which they do only through the API server.
// A writer puts a request into an annotation of its object. The server describes itself in its Lease, and answers in its record.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// ServerName names the server's own objects in the values namespace: its Lease and its record.
const ServerName = "helmbridge-server"

const serverAnnotation = AnnotationPrefix + "server"

// ErrNoServer means that no server has ever run for a values namespace.
var ErrNoServer = errors.New("no helmbridge server is installed")

// Server is what the elected replica of helmbridge serve says of itself in the Lease. Nobody but Argo CD connects to it.
type Server struct {
	// URL is its address as Applications write it, with no slash at the end. It is empty if Git is not served.
	URL         string   `json:"url,omitempty"`
	GitProjects []string `json:"gitProjects,omitempty"`
	// ApplicationNamespaces are the names and globs that it watches, Argo CD's own namespace included.
	ApplicationNamespaces []string      `json:"applicationNamespaces"`
	WatchSecrets          bool          `json:"watchSecrets,omitempty"`
	Redis                 bool          `json:"redis,omitempty"`
	Settle                time.Duration `json:"settle,omitempty"`
	Version               string        `json:"version,omitempty"`
	// UnwatchedNamespaces are those in which Argo CD accepts Applications, and which the server may not watch.
	UnwatchedNamespaces []string `json:"unwatchedNamespaces,omitempty"`
	// Problem says why it cannot deliver at present.
	Problem string `json:"problem,omitempty"`

	ValuesNamespace string `json:"-"`
	// LeaseVersion changes every few seconds while a replica runs.
	LeaseVersion string `json:"-"`
}

func serverLease(valuesNamespace string) kube.Target {
	return kube.Target{Resource: coordinationv1.SchemeGroupVersion.WithResource("leases"), Namespace: valuesNamespace, Name: ServerName}
}

// ReadServer returns the server of a values namespace, running or not, or fails with ErrNoServer.
func ReadServer(ctx context.Context, client *kube.Client, valuesNamespace string) (*Server, error) {
	var lease coordinationv1.Lease
	err := client.Read(ctx, serverLease(valuesNamespace), &lease)
	s := &Server{ValuesNamespace: valuesNamespace, LeaseVersion: lease.ResourceVersion}
	switch {
	case errors.Is(err, kube.ErrForbidden):
		return nil, fmt.Errorf("reading the server's Lease: %w. Grant this rule in a Role in the namespace %s:\n\n"+
			"  {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [%s], verbs: [get]}", kube.ErrForbidden, valuesNamespace, ServerName)
	case err != nil && !errors.Is(err, kube.ErrNotFound):
		return nil, fmt.Errorf("reading the Lease %s/%s: %w", valuesNamespace, ServerName, err)
	case json.Unmarshal([]byte(lease.Annotations[serverAnnotation]), s) != nil:
		return nil, fmt.Errorf("%w for the namespace %s. Install the chart in examples/server, with sidecar.enabled for the sidecar's Applications",
			ErrNoServer, valuesNamespace)
	default:
		return s, nil
	}
}

// Announce writes s into the Lease, which the election has created.
func (s Server) Announce(ctx context.Context, client *kube.Client) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	patch := map[string]kube.Metadata{"metadata": {Annotations: map[string]string{serverAnnotation: string(text)}}}
	return client.Patch(ctx, serverLease(s.ValuesNamespace), types.MergePatchType, patch, nil)
}

func (s Server) String() string {
	return fmt.Sprintf("the helmbridge server (Lease %s/%s)", s.ValuesNamespace, ServerName)
}

// Watches reports whether the server sees the changes of an object.
func (s Server) Watches(id kube.ID) bool {
	return id.Namespace == s.ValuesNamespace && (id.Kind == kube.ConfigMap || s.WatchSecrets)
}
