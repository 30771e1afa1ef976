package diff

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func detailed(old, next string) []Change {
	r := Renders{Old: []string{old}, OldAgain: []string{old}, New: []string{next}, NewAgain: []string{next}, Detailed: true}
	return Compare(r, namespaced)
}

func namespaced(_, _ string) bool { return false }

func describe(changes []Change) (text string) {
	for _, c := range changes {
		for _, f := range c.Changed {
			text += fmt.Sprintf("%s: %v > %v; ", f.Path, f.Before, f.After)
		}
	}
	return text
}

func TestListItemsAreMatchedByName(t *testing.T) {
	for next, want := range map[string]string{
		"[{name: c}, {name: a, v: 1}, {name: b, v: 3}]": "env[name=b].v: 2 > 3; env[name=c]: <nil> > map[name:c]; ",
		"[{name: b, v: 2}]":                             "env[name=a]: map[name:a v:1] > <nil>; ",
		"[{name: b, v: 2}, {name: a, v: 1}]":            "env[0].name: a > b; env[0].v: 1 > 2; env[1].name: b > a; env[1].v: 2 > 1; ",
		"[{name: a, v: 1}, {name: a, v: 2}]":            "env[1].name: b > a; ",
	} {
		if got := describe(detailed(manifest("A", "a", "env: [{name: a, v: 1}, {name: b, v: 2}]"), manifest("A", "a", "env: "+next))); got != want {
			t.Errorf("%s: got %s", next, got)
		}
	}
}

func TestOnlyWhatTheWitnessHasIsShown(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var shape func(depth int) string
	shape = func(depth int) string {
		if depth == 0 {
			return []string{"SECRET", "public", `"public\nSECRET\nSECRET"`, "{SECRET: 1}", "null"}[random.IntN(5)]
		}
		return fmt.Sprintf([]string{"[%s, %s]", "{a: %s, b: %s}", "[{name: a, v: %s}, {name: b, v: %s}]"}[random.IntN(3)], shape(random.IntN(depth)), shape(depth-1))
	}
	for range 500 {
		old := manifest("A", "a", "spec: "+shape(3))
		next := manifest("A", []string{"a", "b"}[random.IntN(2)], "spec: "+shape(3))
		changes := detailed(old, next)
		whole := describe(changes)
		masked := func(text string) []string { return []string{strings.ReplaceAll(text, "SECRET", "mask")} }
		Conceal(changes, Renders{Old: masked(old), New: masked(next)}, namespaced, "?")
		// Paths are checked apart from the values.
		shown := regexp.MustCompile(`\.SECRET:`).ReplaceAllString(describe(changes), "")
		if strings.Contains(shown, "SECRET") || strings.Count(shown, "public") != strings.Count(whole, "public") {
			t.Fatalf("%s\nbecame\n%s", whole, shown)
		}
	}
}
