package lint

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// use is how much of a value a template takes. Later constants include earlier ones.
type use int

const (
	unused use = iota
	// read: the key is named, perhaps on the way to another.
	read
	// passed: the value goes whole to a variable or a helper, where we lose sight of it.
	passed
	// dumped: every key below reaches the output, whatever its name.
	dumped
)

// mentions records the keys that templates name. It reads text and does not
// follow variables, so where it cannot tell, it counts a key as used.
type mentions struct {
	// absolute holds dotted paths from the top of the values.
	absolute map[string]use
	// relative holds dotted paths that start at a variable, a dot or a string.
	relative map[string]use
}

var (
	fieldChain = regexp.MustCompile(`(?:\.[A-Za-z_]\w*)+|"[\w./-]+"`)
	dumper     = regexp.MustCompile(`^(?:(?:to|mustTo)(?:Yaml\w*|\w*Json|Toml)|range|omit|(?:mustM|m)erge\w*|(?:mustD|d)eepCopy|render)$`)
	printsAll  = regexp.MustCompile(`^(?:(?:to|mustTo)\w+ |range (?:[^=]*= )?)\$?\.Values(?:$| \|)|^\$?\.Values \| (?:to|mustTo)`)
	condition  = regexp.MustCompile(`^(?:else )?if\b`)
	bareDot    = regexp.MustCompile(`(?:^|[\s(])\.(?:$|[\s)|])`)
)

// scan reads a template whose .Values is at prefix.
func (m mentions) scan(text string, prefix []string) {
	var actions []string
	// A regular expression for this would take longer than the render.
	for _, part := range strings.SplitAfter(text, "}}") {
		if _, action, opened := strings.Cut(part, "{{"); opened && strings.HasSuffix(action, "}}") {
			actions = append(actions, strings.TrimSpace(strings.Trim(action[:len(action)-2], "-")))
		}
	}
	for i, action := range actions {
		how := passed
		switch {
		case strings.HasPrefix(action, "/*"), !strings.ContainsAny(action, `."`):
			continue
		case condition.MatchString(action), strings.Contains(action, "sha256sum"):
			how = read
		case dumps(action):
			how = dumped
		case strings.HasPrefix(action, "with ") && i+1 < len(actions):
			if next := actions[i+1]; dumps(next) && bareDot.MatchString(next) {
				how = dumped
			}
		}
		for _, chain := range fieldChain.FindAllString(action, -1) {
			// Charts hand .Values to index and to helpers, which name keys of their own.
			if (chain == `"Values"` || strings.HasSuffix(chain, ".Values")) && !printsAll.MatchString(action) {
				continue
			}
			m.add(strings.Split(strings.Trim(chain, `".`), "."), chain[0] == '"', prefix, how)
		}
	}
}

// dumps tries the pattern on each word, which is far quicker than a search.
func dumps(action string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(action, func(r rune) bool { return !syntax.IsWordChar(r) }), dumper.MatchString)
}

func (m mentions) add(keys []string, quoted bool, prefix []string, how use) {
	into := m.relative
	if at := slices.Index(keys, "Values"); at >= 0 {
		into = m.absolute
		keys = keys[at+1:]
		if len(keys) == 0 || keys[0] != globalKey {
			keys = slices.Concat(prefix, keys)
		}
	} else if quoted && how == dumped {
		how = passed
	}
	for end := 1; end < len(keys); end++ {
		key := strings.Join(keys[:end], ".")
		into[key] = max(into[key], read)
	}
	key := strings.Join(keys, ".")
	into[key] = max(into[key], how)
}

// of says how the templates use the value at keys.
func (m mentions) of(keys []string) use {
	how := m.absolute[strings.Join(keys, ".")]
	for start := range keys {
		how = max(how, m.relative[strings.Join(keys[start:], ".")])
	}
	return how
}
