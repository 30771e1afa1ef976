package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

func TestWhatStaysIsTheMostThatTheLimitsAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 8))
	now := time.Now()
	id := kube.ID{Kind: kube.ConfigMap, Name: "infra"}
	for range 2000 {
		trail := make([]Revision, 1+random.IntN(30))
		at := now
		for i := range slices.Backward(trail) {
			at = at.Add(-time.Duration(random.Int64N(int64(keptReplaced / 8))))
			trail[i] = Revision{Time: at, Size: random.IntN(1 << 20)}
		}
		r := &Recorder{Kinds: []kube.Kind{kube.ConfigMap}, Limit: 2 + random.IntN(20), trails: map[kube.ID][]Revision{id: trail}}
		fits := func(kept []Revision) bool {
			return len(kept) == 1 || len(kept) <= r.Limit && size(kept) <= maxObjectSize && kept[1].Time.After(now.Add(-keptReplaced))
		}
		if n := r.surplus(id, now); n == len(trail) || !fits(trail[n:]) || n > 0 && fits(trail[n-1:]) {
			t.Fatalf("%d of %d go, under a limit of %d", n, len(trail), r.Limit)
		}
	}
}

func TestHistoryOutlivesItsObjectByAWeek(t *testing.T) {
	deleted := time.Now()
	for kind, last := range map[kube.Kind]Action{kube.ConfigMap: Deleted, kube.Secret: Changed} {
		id := kube.ID{Kind: kind, Name: "infra"}
		r := &Recorder{Kinds: []kube.Kind{kube.ConfigMap}, Limit: 20, trails: map[kube.ID][]Revision{id: {{}, {Action: last, Time: deleted}}}}
		if early, late := r.surplus(id, deleted.AddDate(0, 0, 6)), r.surplus(id, deleted.AddDate(0, 0, 8)); early != 0 || late != 2 {
			t.Errorf("%s: %d go after six days, and %d after eight", kind, early, late)
		}
	}
}

func TestTheLargestHistoriesGiveWay(t *testing.T) {
	small := kube.ID{Name: "small"}
	r := &Recorder{trails: map[kube.ID][]Revision{small: slices.Repeat([]Revision{{Size: 100}}, 20)}}
	for i := range 100 {
		r.trails[kube.ID{Name: fmt.Sprint(i)}] = slices.Repeat([]Revision{{Size: 1 << 20}}, 5)
	}
	dropped := 0
	for id, found := r.largest(); found; id, found = r.largest() {
		r.trails[id] = r.trails[id][1:]
		dropped++
	}
	if dropped != 500-255 || len(r.trails[small]) != 20 {
		t.Errorf("%d went, and the small object keeps %d", dropped, len(r.trails[small]))
	}
}
