package chart

import (
	"errors"
	"strings"
	"testing"
)

func TestErrorsSayWhenHelm4IsNeeded(t *testing.T) {
	const (
		checkVersion = `{{ if semverCompare "<4" .Capabilities.HelmVersion.Version }}{{ fail "too old" }}{{ end }}`
		lacksHost    = `{{ required "set the host" .Values.host }}`
	)
	for name, c := range map[string]struct {
		template string
		needs4   bool
	}{
		"a new function":                   {"a: {{ mustToYaml 1 }}", true},
		"a new function in a value":        {"a: {{ tpl .Values.text . }}", true},
		"a new function and a lost value":  {"a: {{ durationSeconds 1 }}" + lacksHost, true},
		"a version check":                  {checkVersion, true},
		"a version check and a lost value": {checkVersion + lacksHost, true},
		"a function of neither":            {"{{ nope }}", false},
		"a lost value":                     {"# {{ .Capabilities.HelmVersion.Version }}" + lacksHost, false},
		"invalid YAML":                     {"a: [", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := try(t, withSecrets(t, Request{Chart: oneTemplate(c.template)}, "", "text: '{{ mustToYaml `"+canary+"` }}'"))
			if want := c.needs4 && underTest == Helm3; errors.Is(err, ErrNeedsHelm4) != want {
				t.Fatalf("got the error %v, want ErrNeedsHelm4: %t", err, want)
			}
			if errors.Is(err, ErrNeedsHelm4) {
				wantIn(t, err.Error(), "demo/templates/t.yaml:1", "set helm_version to 4", "the parameter helmVersion", "--helm-version")
				wantNoCanary(t, err.Error())
			}
		})
	}
}

func TestALargeFileNeedsHelm4(t *testing.T) {
	req := Request{Chart: newChart(files{"big": strings.Repeat("x", 5<<20+1)}), Options: Options{HelmVersion: Helm3}}
	wantIn(t, failure(t, req), "big is larger than 5 MiB", ErrNeedsHelm4.Error())
}

func TestTheDefaultVersionIs3(t *testing.T) {
	c := newChart(files{"templates/NOTES.txt": "{{ .Capabilities.HelmVersion.Version }}"})
	result, err := shared.Render(t.Context(), Request{Chart: c, Options: Options{ReleaseName: "rel"}})
	if err != nil || !strings.HasPrefix(result.Notes, "v3.") {
		t.Errorf("got %+v and the error %v", result, err)
	}
}

func TestParseHelmVersion(t *testing.T) {
	for text, want := range map[string]HelmVersion{"3": Helm3, "4": Helm4, "": 0, "0": 0, "2": 0, "5": 0, "v4": 0, "4.3": 0} {
		if got, err := ParseHelmVersion(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q gives %d and the error %v", text, got, err)
		}
	}
}
