package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

type historyFlags struct {
	clusterFlags
	ids    []kube.ID
	diff   bool
	format outputFormat
}

// historyEntry is an item of `history -o json`. Before and After hold a ConfigMap's changed keys under --diff.
type historyEntry struct {
	history.Revision
	KeyNames []string          `json:"keys"`
	Before   map[string]string `json:"before,omitempty"`
	After    map[string]string `json:"after,omitempty"`
}

func (p program) historyCommand() *cobra.Command {
	h := &historyFlags{}
	cmd := &cobra.Command{
		Use:   "history KIND/NAME",
		Short: "Show who changed a published object, when and why",
		Long: "Show the revisions that the server keeps of an object, the newest first. KIND is configmap or secret.\n" +
			"It needs list on controllerrevisions in the values namespace. Of a Secret, only the names of its keys are kept.",
		Example: "  helmbridge history configmap/shop-infra --diff",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
			h.ids, err = h.objects(args)
			return err
		}),
		RunE: p.work(h.run),
	}
	h.register(cmd)
	h.format.register(cmd)
	cmd.Flags().BoolVar(&h.diff, "diff", false, "show a ConfigMap's values before and after")
	return cmd
}

func (h *historyFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	id := h.ids[0]
	revisions, err := history.Read(ctx, h.cluster(), id)
	if err != nil {
		return "", nil, fmt.Errorf("the history of %s: %w", id, err)
	} else if len(revisions) == 0 {
		return "", nil, fmt.Errorf("%s has no history. "+
			"The server keeps one for the published objects of its values namespace, and for Secrets only with --watch-secrets", id)
	}
	var entries []historyEntry
	var text strings.Builder
	for i, r := range revisions {
		entry := historyEntry{Revision: r, KeyNames: slices.Sorted(maps.Keys(r.Data))}
		switch {
		case !h.diff || id.Kind == kube.Secret:
		case r.Action == history.Created:
			entry.compare(nil)
		// The content before the oldest revision is gone.
		case i+1 < len(revisions) && revisions[i+1].Number == r.Number-1:
			entry.compare(revisions[i+1].Data)
		}
		entries = append(entries, entry)
		entry.print(&text)
	}
	if h.format == formatJSON {
		return toJSON(entries, "  ") + "\n", nil, nil
	}
	return strings.TrimPrefix(text.String(), "\n"), nil, nil
}

func (e *historyEntry) compare(before map[string][]byte) {
	keys := history.ChangedKeys(before, e.Data)
	e.Before = asText(before, keys)
	e.After = asText(e.Data, keys)
}

func asText(data map[string][]byte, keys []string) map[string]string {
	texts := map[string]string{}
	for _, key := range keys {
		if content, exists := data[key]; exists && utf8.Valid(content) {
			texts[key] = string(content)
		} else if exists {
			texts[key] = fmt.Sprintf("(%d bytes that are not text)\n", len(content))
		}
	}
	return texts
}

func (e historyEntry) print(w io.Writer) {
	fmt.Fprintf(w, "\nrevision %d: %s at %s by %s\n", e.Number, e.Action, e.Time.Format(time.RFC3339), oneLine(e.Author()))
	fact := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "  %-8s %s\n", name, oneLine(value))
		}
	}
	fact("cause", e.Cause)
	fact("commit", e.Commit)
	fact("granted", strings.Join(e.Projects, ", "))
	for _, changed := range e.Changed {
		fact("changed", changed)
	}
	for _, key := range sets.List(sets.KeySet(e.Before).Union(sets.KeySet(e.After))) {
		_, changes, _ := strings.Cut(string(diff.Diff(key, []byte(e.Before[key]), key, []byte(e.After[key]))), "\n")
		for line := range strings.Lines(changes) {
			fmt.Fprintf(w, "    %s\n", oneLine(strings.TrimRight(line, "\r\n")))
		}
	}
}

// oneLine quotes a text that would otherwise forge a line, or steer the terminal.
func oneLine(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
