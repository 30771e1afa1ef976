package controller

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

func TestKeyLog(t *testing.T) {
	var log keyLog
	var previous object
	for i, keys := range []map[string]byte{{"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 2, "b": 2}, {"a": 2, "b": 2, "c": 1}, {"a": 2, "b": 2}} {
		next := object{changedAt: fmt.Sprint(i + 1), commit: fmt.Sprint("c", i+1), digests: map[string][sha256.Size]byte{}}
		for key, content := range keys {
			next.digests[key] = [sha256.Size]byte{content}
		}
		log.add(previous, next)
		previous = next
	}
	for _, c := range []struct {
		name, commit, reads string
		unchanged           bool
	}{
		{"its key has changed since", "c1", "a", false},
		{"only other keys have", "c2", "a", true},
		{"a pattern matches one of those", "c2", "*", false},
		{"its key has been removed", "c4", "c", false},
		{"the commit is not known", "c0", "unread", false},
	} {
		if log.unchangedSince(c.commit, argocd.Reference{Route: argocd.RouteGit, Key: c.reads}) != c.unchanged {
			t.Errorf("%s: want %v", c.name, c.unchanged)
		}
	}
}
