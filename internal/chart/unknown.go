package chart

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const globalKey = chartutil.GlobalKey

// freeForm matches the keys whose content is the user's to choose in any chart.
var freeForm = regexp.MustCompile(`(?i)(annotations|labels|selector|resources|affinity|securityContext|^env|^extraEnv|^extraArgs)$`)

// keyLint is what a chart and its subcharts know of keys.
type keyLint struct {
	mentions mentions
	// globals are the global defaults of all the charts, any of which may read any of them.
	globals values.Tree
	// roots holds the dotted path of each subchart, and schemas the schema of each chart.
	roots    map[string]bool
	schemas  map[string][]schemaNode
	findings []finding
}

// unknownKeys finds the keys in set that a freshly loaded chart has no use for.
func unknownKeys(c *helm.Chart, set values.Tree) []finding {
	l := &keyLint{
		mentions: mentions{absolute: map[string]use{}, relative: map[string]use{}},
		roots:    map[string]bool{},
		schemas:  map[string][]schemaNode{},
	}
	l.learn(c, nil)
	l.learnFromValues(set, nil)
	l.check(set, defaultValues(c), nil, nil, nil, false)
	return l.findings
}

func (l *keyLint) learn(c *helm.Chart, prefix []string) {
	root := strings.Join(prefix, ".")
	l.roots[root] = true
	own, _ := c.Values[globalKey].(values.Tree)
	l.globals = values.Merge(own, l.globals)
	var schema values.Tree
	if json.Unmarshal(c.Schema, &schema) == nil {
		l.schemas[root] = schemaNode{schema, schema}.expand(0)
		l.schemas[globalKey] = append(l.schemas[globalKey], propertySchemas(l.schemas[root], globalKey)...)
	}
	for _, t := range c.Templates {
		l.mentions.scan(string(t.Data), prefix)
	}
	// Other files and values can be templates too, through tpl.
	for _, f := range c.Files {
		if text := string(f.Data); !strings.HasSuffix(f.Name, ".md") && strings.Contains(text, ".Values") {
			l.mentions.scan(text, prefix)
		}
	}
	l.learnFromValues(c.Values, prefix)
	for _, dep := range c.Metadata.Dependencies {
		for condition := range strings.SplitSeq(dep.Condition, ",") {
			l.mentions.add(strings.Split("Values."+strings.TrimSpace(condition), "."), false, prefix, read)
		}
		for _, tag := range dep.Tags {
			l.mentions.add([]string{"Values", "tags", tag}, false, nil, read)
		}
	}
	for _, sub := range subcharts(c) {
		l.learn(sub.chart, append(slices.Clip(prefix), sub.key))
		// A library's templates run with the values of the chart that calls them.
		if sub.chart.Metadata.Type == "library" {
			for _, t := range sub.chart.Templates {
				l.mentions.scan(string(t.Data), prefix)
			}
		}
	}
}

func (l *keyLint) learnFromValues(t values.Tree, prefix []string) {
	for _, text := range stringsOf(nil, t) {
		if strings.Contains(text, "{{") {
			l.mentions.scan(text, prefix)
		}
	}
}

// check looks at the map set, which lies at p. keys is p as templates see it.
// In a map that templates pass around whole, only likely misspellings count.
func (l *keyLint) check(set, defaults values.Tree, schemas []schemaNode, p values.Path, keys []string, passedWhole bool) {
	dotted := strings.Join(keys, ".")
	schemas = slices.Concat(schemas, l.schemas[dotted])
	if l.mentions.absolute[dotted] == dumped || slices.ContainsFunc(schemas, schemaNode.open) {
		return
	}
	for key, v := range set {
		next, fallback := append(slices.Clip(keys), key), defaults[key]
		_, known := defaults[key]
		if key == globalKey && l.roots[dotted] {
			next, fallback, known = []string{globalKey}, l.globals, true
		}
		declared, how := propertySchemas(schemas, key), l.mentions.of(next)
		if !known && len(declared) == 0 && how == unused {
			l.report(below(p, key), slices.Concat(slices.Collect(maps.Keys(defaults)), propertyNames(schemas)), passedWhole)
			continue
		}
		inner, _ := v.(values.Tree)
		under, _ := fallback.(values.Tree)
		switch {
		case len(under) == 0:
		case l.roots[strings.Join(next, ".")]:
			l.check(inner, under, declared, below(p, key), next, false)
		case how != dumped && !freeForm.MatchString(key):
			// Globals also serve charts that are not part of this one.
			l.check(inner, under, declared, below(p, key), next, passedWhole || how == passed || key == globalKey)
		}
	}
}

func (l *keyLint) report(p values.Path, siblings []string, onlyMisspelt bool) {
	key := p[len(p)-1].Key
	slices.Sort(siblings)
	nearest := values.Nearest(key, siblings)
	a, b := strings.ToLower(key), strings.ToLower(nearest)
	distance := levenshtein.Distance(a, b, nil)
	misspelt := nearest != "" && distance <= min(2, len(a)-1)
	if onlyMisspelt && !misspelt {
		return
	}
	text := "is not a key that the chart knows"
	// A key that shares less than half with this one would be a false lead.
	if misspelt || nearest != "" && (2*distance < max(len(a), len(b)) || strings.Contains(a, b) || strings.Contains(b, a)) {
		text += "; the nearest is " + below(p[:len(p)-1], nearest).String()
	}
	l.findings = append(l.findings, finding{p, text})
}
