// Package history keeps the earlier versions of each published object in the cluster, as ControllerRevisions beside it.
// The elected server writes them, and Git requests and the command line read them. Of a Secret it keeps the names of the keys alone.
package history

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// The stored form. Every later release must read it, so any change but an optional field needs a new format
// and a fixture in e2e/testdata/history.
const (
	format = 1
	// The annotation holds the Revision, so that a list of metadata tells all but the content.
	revisionAnnotation = protocol.AnnotationPrefix + "revision"
	objectLabel        = protocol.AnnotationPrefix + "history-of"
	commitLabel        = protocol.AnnotationPrefix + "commit"
)

// Action is what happened to the object.
type Action string

// The actions. Created is also for an object that was there before the server.
const (
	Created Action = "created"
	Changed Action = "changed"
	Deleted Action = "deleted"
)

// Revision is one version of an object's content and grant.
type Revision struct {
	Format  int       `json:"format"`
	Kind    kube.Kind `json:"kind"`
	Name    string    `json:"name"`
	UID     string    `json:"uid"`
	Version string    `json:"resourceVersion"`
	Number  int64     `json:"revision"`
	Action  Action    `json:"action"`
	Time    time.Time `json:"time"`
	// Writer is the field manager, or empty if the object does not tell.
	Writer string `json:"writer"`
	// User is the Kubernetes user that the writer says it is. Earlier releases neither write it nor mind it.
	User     string   `json:"user,omitempty"`
	Cause    string   `json:"cause"`
	Commit   string   `json:"commit"`
	Projects []string `json:"projects"`
	// Changed holds keys, and for a ConfigMap's values "KEY: PATH". It is empty if that is not known.
	Changed []string `json:"changed"`
	// Keys counts the object's keys, and Size the stored bytes.
	Keys int `json:"keyCount"`
	Size int `json:"size"`

	// Data is the content. A Secret's keys have none.
	Data map[string][]byte `json:"-"`
}

// Author says who made the revision, as far as the object tells.
func (r *Revision) Author() string {
	if r.User != "" {
		return fmt.Sprintf("%s (as %s claims)", r.User, r.Writer)
	}
	return cmp.Or(r.Writer, "an unknown writer")
}

// storedData is a ControllerRevision's data. Content is the gzip of Data as JSON, with which any object fits into etcd.
type storedData struct {
	Content []byte `json:"content"`
}

func revisionsIn(namespace string) kube.Target {
	return kube.Target{Resource: appsv1.SchemeGroupVersion.WithResource("controllerrevisions"), Namespace: namespace}
}

// labelOf stands for an object, whose name may be too long for a label.
func labelOf(kind kube.Kind, name string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(string(kind)+"/"+name)))
}

func selectorOf(id kube.ID) string { return objectLabel + "=" + labelOf(id.Kind, id.Name) }

func (r *Revision) target(namespace string) kube.Target {
	const longestName = 200
	name := r.Name
	if len(name) > longestName {
		name = labelOf(r.Kind, r.Name)
	}
	t := revisionsIn(namespace)
	t.Name = fmt.Sprintf("%s.%s.%d", strings.ToLower(string(r.Kind)), name, r.Number)
	return t
}

// write stores the revision, and sets its Size.
func (r *Revision) write(ctx context.Context, client *kube.Client, namespace string) error {
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(text).Encode(r.Data), text.Close()); err != nil {
		return err
	}
	r.Size = packed.Len()
	facts, _ := json.Marshal(r)
	stored := &appsv1.ControllerRevision{Revision: r.Number}
	stored.Name = r.target(namespace).Name
	stored.Labels = map[string]string{objectLabel: labelOf(r.Kind, r.Name), commitLabel: r.Commit}
	stored.Annotations = map[string]string{revisionAnnotation: string(facts)}
	stored.Data.Raw, _ = json.Marshal(storedData{packed.Bytes()})
	typed, err := client.Typed()
	if err == nil {
		_, err = typed.ControllerRevisions(namespace).Create(ctx, stored, metav1.CreateOptions{})
	}
	return err
}

// facts leaves Format at zero if the annotation is none of ours.
func facts(stored appsv1.ControllerRevision) Revision {
	var r Revision
	_ = json.Unmarshal([]byte(stored.Annotations[revisionAnnotation]), &r)
	return r
}

func unpack(stored appsv1.ControllerRevision) (Revision, error) {
	// This is several times what an object can hold.
	const maxUnpacked = 8 << 20
	r := facts(stored)
	if r.Format != format {
		return r, fmt.Errorf("the ControllerRevision %s has the format %d, and this helmbridge reads %d. Use the server's release", stored.Name, r.Format, format)
	}
	var data storedData
	_ = json.Unmarshal(stored.Data.Raw, &data)
	text, err := gzip.NewReader(bytes.NewReader(data.Content))
	if err != nil || json.NewDecoder(io.LimitReader(text, maxUnpacked)).Decode(&r.Data) != nil {
		return r, fmt.Errorf("the ControllerRevision %s is damaged. Delete it", stored.Name)
	}
	return r, nil
}

// Read returns the revisions of an object, the newest first.
func Read(ctx context.Context, client *kube.Client, id kube.ID) ([]Revision, error) {
	return read(ctx, client, id.Namespace, selectorOf(id))
}

func read(ctx context.Context, client *kube.Client, namespace, selector string) (revisions []Revision, err error) {
	t := revisionsIn(namespace)
	t.Labels = selector
	var unreadable error
	_, err = kube.List(ctx, client, t, func(stored appsv1.ControllerRevision) {
		r, err := unpack(stored)
		unreadable = cmp.Or(unreadable, err)
		revisions = append(revisions, r)
	})
	slices.SortFunc(revisions, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	return revisions, cmp.Or(err, unreadable)
}

// Commit returns an earlier commit of a ConfigMap if the project was granted it, or else nil.
func Commit(ctx context.Context, client *kube.Client, id kube.ID, project, commit string) (*gitcommit.Commit, error) {
	revisions, err := read(ctx, client, id.Namespace, selectorOf(id)+","+commitLabel+"="+commit)
	if err != nil {
		return nil, err
	}
	for _, r := range revisions {
		if kept := gitcommit.New(r.Data); kept.ID == commit && argocd.Grants(r.Projects, project) {
			return kept, nil
		}
	}
	return nil, nil
}
