package controller

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// fingerprint stands for an Application's last sync together with all that it reads, or is 0 if that cannot be told.
//
// While it stays as it was with the Application at rest, nothing is owed to that. Equal content alone would
// not show this, since Argo CD may have synced between a change and its revert.
func (c *controller) fingerprint(app *application) uint64 {
	if app.Operation != nil || len(app.references) == 0 {
		return 0
	}
	hash := sha256.New()
	fmt.Fprintln(hash, app.UID)
	if last := app.Status.OperationState; last != nil {
		// Two syncs can start in the same second. Their requests, their results or the history tell them apart.
		fmt.Fprintln(hash, last.StartedAt.Unix(), last.Operation.Sync.All(), len(last.Operation.Sync.Resources), last.Phase)
	}
	if history := app.Status.History; len(history) > 0 {
		fmt.Fprintln(hash, history[len(history)-1].ID)
	}
	for _, r := range app.references {
		o := c.objects[r.ID]
		if r.ID.Kind == kube.Secret && o.version != "" && o.keysWrittenAt.IsZero() {
			return 0
		}
		fmt.Fprintln(hash, r.ID, r.Route, r.Key, o.version != "", o.commit != "", argocd.Grants(o.projects, r.Project))
		for _, key := range o.keysRead(r) {
			// Fingerprints are stored, and a digest would give a weak password away.
			if r.ID.Kind == kube.Secret {
				fmt.Fprintln(hash, key, o.uid(), o.keysWrittenAt.Unix())
			} else {
				fmt.Fprintf(hash, "%s %x\n", key, o.digests[key])
			}
		}
	}
	return binary.BigEndian.Uint64(hash.Sum(nil))
}

func (o object) keysRead(r argocd.Reference) []string {
	// No key has a character of a pattern, so one that is named is the only match.
	if _, named := o.digests[r.Key]; named {
		return []string{r.Key}
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(o.digests)), func(key string) bool { return !r.Reads(key) })
	slices.Sort(keys)
	return keys
}

// unchangedSinceRest reports whether the Application reads what it read when nothing was owed to it, and has not synced since.
func (c *controller) unchangedSinceRest(app *application) bool {
	return app.restFingerprint != 0 && app.restFingerprint == c.fingerprint(app)
}

// noteRest keeps the fingerprint of an Application that has come to rest, if its status shows that nothing is owed to it.
func (c *controller) noteRest(app *application, now time.Time) {
	rendered := app.Idle() && app.ComparedToSpec() && app.RenderError() == nil
	unsettled := slices.ContainsFunc(app.references, func(r argocd.Reference) bool {
		o := c.objects[r.ID]
		// The time of a write is in whole seconds, so another write may still get the same.
		return o.held || r.ID.Kind == kube.Secret && now.Sub(o.seenAt) < time.Second
	})
	if !rendered || unsettled || app.LastSyncOutdated(app.references) {
		return
	}
	if latest := c.fingerprint(app); latest != 0 && latest != app.restFingerprint {
		app.restFingerprint = latest
		c.unsavedFingerprints = true
	}
}

// inheritFingerprints finds the Applications that an earlier replica left as they are now.
func (c *controller) inheritFingerprints(record *protocol.Record) {
	for _, app := range c.apps {
		present := c.fingerprint(app)
		if _, found := slices.BinarySearch(record.Fingerprints, present); found {
			app.restFingerprint = present
		}
	}
}
