package publish

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Owner is one writer of an object that several may share, each by its own keys.
// Server-side apply drops whatever a field manager applied before and now leaves
// out, so each writer has a manager of its own.
type Owner struct {
	Manager string
	// Others are the fields that other helmbridge writers have applied.
	Others kube.Fields
	// OtherEntries counts the other entries of a shared object, and OtherProjects is what they grant.
	OtherEntries  int
	OtherProjects []string
}

// OwnerOf tells who the writer with this ledger is in live. wanted are the keys that it is about to write.
//
// A ledger names no manager after an import, or if it is from a release that had only one. The
// writer is then whoever owns one of its keys, and a newcomer if somebody else owns all there are.
func OwnerOf(live kube.Object, ledger Ledger, wanted []string) Owner {
	applied := live.Appliers()
	entries := Entries(&live)
	for manager, entry := range entries {
		fields := applied[manager]
		fields.Keys = entry.Keys
		applied[manager] = fields
	}
	// An import lists another's keys, which say nothing of who this writer is.
	if !ledger.Imported {
		wanted = slices.Concat(wanted, ledger.Keys)
	}
	o := Owner{Manager: cmp.Or(ledger.Manager, managerOf(applied, wanted))}
	for manager, fields := range applied {
		if manager != o.Manager {
			o.Others.Keys = append(o.Others.Keys, fields.Keys...)
			o.Others.Labels = append(o.Others.Labels, fields.Labels...)
			o.Others.Annotations = append(o.Others.Annotations, fields.Annotations...)
		}
	}
	delete(entries, o.Manager)
	o.OtherEntries = len(entries)
	for _, entry := range entries {
		o.OtherProjects = append(o.OtherProjects, entry.Projects...)
	}
	return o
}

func managerOf(applied map[string]kube.Fields, keys []string) string {
	for _, manager := range slices.Sorted(maps.Keys(applied)) {
		if Overlap(applied[manager].Keys, keys) {
			return manager
		}
	}
	if len(applied[kube.DefaultManager].Keys) == 0 {
		return kube.DefaultManager
	}
	return kube.NewManager()
}

// Shared reports whether another writer has keys or an entry in the object.
func (o Owner) Shared() bool { return len(o.Others.Keys)+o.OtherEntries > 0 }

// SharesAnnotation reports whether another writer has set the annotation.
func (o Owner) SharesAnnotation(key string) bool { return slices.Contains(o.Others.Annotations, key) }

// Removable returns the part of previous that no other writer wants.
func (o Owner) Removable(previous kube.Fields) kube.Fields {
	return kube.Fields{
		Keys:        without(previous.Keys, o.Others.Keys),
		Labels:      without(previous.Labels, o.Others.Labels),
		Annotations: without(previous.Annotations, o.Others.Annotations),
	}
}

func without(names, unwanted []string) []string {
	drop := sets.New(unwanted...)
	return slices.DeleteFunc(slices.Clone(names), drop.Has)
}
