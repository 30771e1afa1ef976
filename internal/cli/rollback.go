package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type rollbackFlags struct {
	refreshFlags
	to    int64
	cause string
}

func (p program) rollbackCommand() *cobra.Command {
	r := &rollbackFlags{refreshFlags: refreshFlags{program: p, waitFor: verdict.Healthy}}
	cmd := &cobra.Command{
		Use:   "rollback configmap/NAME",
		Short: "Write an earlier revision's content into a ConfigMap, and wait for the Applications",
		Long: "Write the content of a revision that `helmbridge history` shows into the object, and print the verdict for each Application.\n" +
			"The grant stays as it is, and a rollback that would delete an Application is refused. Terraform's next plan shows it as drift.",
		Example: "  helmbridge rollback configmap/shop-infra\n  helmbridge rollback configmap/shop-infra --to 7 --cause 'incident 42'",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) (err error) {
			switch r.ids, err = r.objects(args); {
			case err == nil && r.ids[0].Kind == kube.Secret:
				return errors.New("a Secret cannot be rolled back, since its earlier content is not kept")
			case cmd.Flags().Changed("to") && r.to < 1:
				return errors.New("--to is the number of a revision, from 1 on")
			}
			return err
		}),
		RunE: p.work(r.run),
	}
	r.register(cmd, "healthy by default")
	cmd.Flags().Int64Var(&r.to, "to", 0, "the `revision` to return to (default: the last one with other content)")
	cmd.Flags().StringVar(&r.cause, "cause", publish.DefaultCause(), "why, for the history")
	return cmd
}

func (r *rollbackFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	watcher := r.watcher()
	revisions, err := history.Read(ctx, watcher.Client, r.ids[0])
	if err != nil {
		return "", nil, fmt.Errorf("the history of %s: %w", r.ids[0], err)
	}
	var change verdict.Change
	err = watcher.Client.TakeTurn(ctx, r.ids[0], func() (err error) {
		change, err = r.write(ctx, watcher, revisions)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("%s is not rolled back: %w", r.ids[0], err)
	}
	done := fmt.Sprintf("%s has the content of revision %d. Revert the change in Terraform too, or its next apply brings it back.\n", r.ids[0], r.to)
	if output, warnings, err = r.await(ctx, watcher, nil, change); err != nil {
		return "", nil, fmt.Errorf("%s%w", done, err)
	}
	return done + output, warnings, nil
}

// write makes one request that changes the object, so an interrupt leaves either content whole.
func (r *rollbackFlags) write(ctx context.Context, watcher *verdict.Watcher, revisions []history.Revision) (verdict.Change, error) {
	live, err := watcher.Client.Get(ctx, r.ids[0])
	if err != nil {
		return verdict.Change{}, err
	}
	target, err := history.RollbackTarget(revisions, live, r.to)
	if err != nil {
		return verdict.Change{}, err
	}
	r.to = target.Number
	restored, err := publish.RestoredKeys(live, target.Data)
	if err != nil {
		return verdict.Change{}, err
	}
	change := preview.NewChange(live.ID, live)
	change.Write(preview.Writer{Keys: slices.Collect(maps.Keys(live.Data))}, target.Data, argocd.Projects(live), preview.Known)
	previewer := &preview.Previewer{Loader: reposerver.Loader{Pipeline: render.Pipeline{Resolver: source.Resolver{Objects: watcher.Client}, Renderer: r.renderer}}}
	if _, err := previewer.CheckDeletions(ctx, watcher.Survey(ctx, time.Now()), change, preview.DeletionAllowance{}); err != nil {
		return verdict.Change{}, fmt.Errorf("only Terraform may delete an Application: %w", err)
	}
	if err := watcher.CheckCovered(ctx, live.ID, argocd.Projects(live)); err != nil {
		return verdict.Change{}, err
	}
	written, err := watcher.Client.SetContent(ctx, live, target.Data, map[string]*string{
		kube.CauseAnnotation:           new(strings.TrimSuffix(fmt.Sprintf("rollback to revision %d; %s", r.to, r.cause), "; ")),
		kube.UserAnnotation:            new(watcher.Client.User(ctx)),
		publish.RestoredKeysAnnotation: new(strings.Join(restored, ",")),
		protocol.RequestAnnotation:     new(protocol.Repeat.Annotation()),
	})
	return verdict.NewChange(live.ID, live, written), err
}
