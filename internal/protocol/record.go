package protocol

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

const recordKey = "record.json.gz"

// Record is how far the server has got. The next elected replica starts from it, and to everybody else it is the server's
// answer. An Application that is not in Waiting has rendered the versions in Objects, but for those that are Held.
type Record struct {
	// Objects holds the last version that it saw of each object, by RecordKey.
	Objects map[string]string `json:"objects"`
	// Held are the objects whose change waits for a helmbridge_refresh.
	Held map[string]bool `json:"held"`
	// Waiting holds the Applications that have yet to render a change, each with the reason why its delivery fails, if it does.
	Waiting map[string]string `json:"waiting"`
	// Unchanged are those of Waiting that render again without a change behind it, and so need no sync.
	Unchanged map[string]bool `json:"unchanged,omitempty"`
	// Fingerprints has, sorted, a number for each Application to which nothing was owed. It stands for its last sync and for what it read then.
	Fingerprints []uint64 `json:"fingerprints,omitempty"`
	// WaitingSets is Waiting for the ApplicationSets.
	WaitingSets map[string]string `json:"waitingSets,omitempty"`
	// RedisEpoch is the last number that it wrote into Redis. A Redis with a lower one has gone back in time.
	RedisEpoch int64 `json:"redisEpoch,omitempty"`
	// Elsewhere holds, for each object, the namespaces beside Argo CD's own in which it has consumers.
	Elsewhere map[string][]string `json:"elsewhere,omitempty"`
	// Sets holds, for each object, the ApplicationSets whose generators read it, as namespace/name.
	Sets map[string][]string `json:"sets,omitempty"`
	// Namespaces are those whose Applications it has watched.
	Namespaces []string `json:"namespaces"`
}

// RecordKey names an object of the values namespace.
func RecordKey(id kube.ID) string { return string(id.Kind) + "/" + id.Name }

// RecordVersion tells apart all versions of all objects, without a digest of their content.
func RecordVersion(o *kube.Object) string { return o.UID + "/" + o.ResourceVersion }

// HasSeen reports whether the server knows this version of an object, or a later one. A nil object asks for its deletion.
func (r *Record) HasSeen(id kube.ID, o *kube.Object) bool {
	_, version, known := strings.Cut(r.Objects[RecordKey(id)], "/")
	if o == nil {
		return !known && r.Objects != nil
	}
	return known && !kube.Newer(o.ResourceVersion, version)
}

// Covers reports whether the server has watched the Applications of a namespace.
func (r *Record) Covers(namespace string) bool { return kube.MatchesNamespace(r.Namespaces, namespace) }

// RecordID names the ConfigMap that holds the record.
func RecordID(valuesNamespace string) kube.ID {
	return kube.ID{Kind: kube.ConfigMap, Namespace: valuesNamespace, Name: ServerName}
}

// ReadRecord gives an empty record if there is none that it can decode. Everything then counts as not delivered.
func ReadRecord(ctx context.Context, client *kube.Client, valuesNamespace string) (*Record, error) {
	o, err := client.Get(ctx, RecordID(valuesNamespace))
	if errors.Is(err, kube.ErrNotFound) {
		return &Record{}, nil
	} else if err != nil {
		return nil, err
	}
	record := &Record{}
	if text, err := gzip.NewReader(bytes.NewReader(o.Data[recordKey])); err == nil && json.NewDecoder(text).Decode(record) == nil {
		return record, nil
	}
	return &Record{}, nil
}

// Write stores the record, and returns the ConfigMap.
func (r *Record) Write(ctx context.Context, client *kube.Client, valuesNamespace string) (*kube.Object, error) {
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(text).Encode(r), text.Close()); err != nil {
		return nil, err
	}
	return client.Apply(ctx, &kube.Object{ID: RecordID(valuesNamespace), Data: map[string][]byte{recordKey: packed.Bytes()}}, kube.Fields{})
}
