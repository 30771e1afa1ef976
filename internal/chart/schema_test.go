package chart

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestSchemaErrorsGivePathAndRule(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"pattern": "^[0-9]+$"}`, canary, "v: must match the pattern ^[0-9]+$"},
		{`{"type": ["integer", "null"]}`, canary, "v: must be of type null or integer, not string"},
		{`{"enum": ["a", 1]}`, canary, `v: must be one of ["a",1]`},
		{`{"const": "a"}`, canary, `v: must be "a"`},
		{`{"format": "ipv4"}`, canary, "v: must have the format ipv4"},
		{`{"minLength": 20}`, canary, "v: must have a length of at least 20"},
		{`{"maximum": 1.5}`, "8675309", "v: must be at most 1.5"},
		{`{"multipleOf": 2}`, "8675309", "v: must be a multiple of 2"},
		{`{"required": ["b", "a"]}`, "{}", `v: must have "a", "b"`},
		{`{"additionalProperties": false}`, "{k: " + canary + "}", `v: must not have "k"`},
		{`{"items": {"additionalProperties": {"maxLength": 1}}}`, "[{}, {a.b: " + canary + "}]", `v[1].a\.b: must have a length of at most 1`},
		{`{"anyOf": [{"type": "null"}, {"pattern": "^a"}]}`, canary,
			"v: fits none of its alternatives (v: must be of type null, not string; v: must match the pattern ^a)"},
		{`{"oneOf": [{}, {}]}`, canary, "v: must fit only one"},
		{`{"contains": {"const": 1}}`, "[" + canary + "]", "v: breaks the rule contains"},
		{`false`, canary, "v: is not allowed"},
	} {
		schema := `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"v": ` + c.schema + `}}`
		message := failure(t, Request{Chart: newChart(files{"values.schema.json": schema}), Values: parse(t, "v: "+c.value)})
		wantIn(t, message, "\n- "+c.want)
		wantNoCanary(t, message)
	}
	message := failure(t, Request{Chart: readChart(t, "testdata/shop"), Values: parse(t, "{replicaCount: -1, cache: {service: {port: 70000}}}")})
	wantIn(t, message, "\n- cache.service.port: must be at most 65535\n- replicaCount: must be at least 0")
}

const needsHost = `{"required": ["host"]}`

func referringTo(ref string) Request {
	return Request{Chart: newChart(files{"values.schema.json": fmt.Sprintf(`{"$ref": %q}`, ref), "schemas/base.json": needsHost})}
}

func TestSchemaFilesStayInTheChart(t *testing.T) {
	wantIn(t, failure(t, referringTo("schemas/base.json")), `the top level: must have "host"`)

	outside := filepath.ToSlash(filepath.Join(t.TempDir(), "outside.json"))
	if err := os.WriteFile(outside, []byte(`{"required": ["`+canary+`"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{"file://" + outside, outside, "../../../../../.." + outside} {
		message := failure(t, referringTo(ref))
		wantIn(t, message, "demo/values.schema.json cannot be used", "the chart has no such file")
		wantNoCanary(t, message)
	}
}

func TestRemoteSchemas(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != "/base.json" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(needsHost))
	}))
	defer server.Close()

	req := referringTo(server.URL + "/base.json")
	wantIn(t, failure(t, req), "remote schemas are not allowed", "skip_schema_validation")
	if n := requests.Load(); n != 0 {
		t.Errorf("made %d requests without leave", n)
	}
	req.RemoteSchemas = true
	wantIn(t, failure(t, req), `must have "host"`)

	req = referringTo(server.URL + "/gone.json")
	req.RemoteSchemas = true
	wantIn(t, failure(t, req), "/gone.json: 404 Not Found")
}
