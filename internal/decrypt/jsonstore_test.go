package decrypt

import (
	"testing"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/stores/json"
	"github.com/google/go-cmp/cmp"
)

func TestJSONIsWhatSOPSWrites(t *testing.T) {
	theirs := json.NewStore(&config.NewStoresConfig().JSON)
	documents, err := theirs.LoadPlainFile([]byte(
		`{"z": {}, "a": [], "<\"": [[1, 9007199254740993, 1.5e300], {"k": null}], "s": "é\u2028&\n", "b": false}`))
	if err != nil {
		t.Fatal(err)
	}
	documents[0] = append(documents[0], sops.TreeItem{Key: "list", Value: []any{sops.Comment{Value: "note"}, 1, 2}})

	want, err := theirs.EmitPlainFile(documents)
	if err != nil {
		t.Fatal(err)
	}
	got, err := jsonStore{theirs}.EmitPlainFile(documents)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Error(diff)
	}
}
