package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type refreshFlags struct {
	program
	clusterFlags
	ids     []kube.ID
	waitFor verdict.Stage
	timeout time.Duration
}

func (p program) refreshCommand() *cobra.Command {
	r := &refreshFlags{program: p}
	cmd := &cobra.Command{
		Use:   "refresh KIND/NAME...",
		Short: "Make the Applications that read some objects render again",
		Long: "Have the server deliver some objects again, also those that it holds back, and print the verdict for each Application.\n" +
			"KIND is configmap or secret. It exits with 1 if an Application could not be refreshed, or did not get as far as --wait-for.",
		Example: "  helmbridge refresh configmap/shop-infra secret/shop-api --wait-for healthy",
		Args: cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			r.ids, err = r.objects(args)
			return err
		}),
		RunE: p.work(r.run),
	}
	r.register(cmd, "none by default")
	return cmd
}

// register adds the flags of a command that waits for a verdict.
func (r *refreshFlags) register(cmd *cobra.Command, defaultStage string) {
	r.registerSearch(cmd)
	cmd.Flags().Func("wait-for", "the `stage` that each Application must reach: rendered, synced or healthy; "+defaultStage, func(text string) error {
		r.waitFor = verdict.ParseStage(text)
		if r.waitFor == verdict.NoStage {
			return errors.New("it is rendered, synced or healthy")
		}
		return nil
	})
	cmd.Flags().DurationVar(&r.timeout, "timeout", 0, "how long to go on while no Application makes progress (default: 2m, and 11m for a rollout)")
}

func (r *refreshFlags) watcher() *verdict.Watcher {
	return &verdict.Watcher{Client: r.cluster(), Scope: r.scope, Renderer: r.renderer, Timeout: r.timeout, ExpectsServer: true, Progress: r.progress.log}
}

func (r *refreshFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	watcher := r.watcher()
	var changes []verdict.Change
	for _, id := range r.ids {
		object, err := watcher.Client.Annotate(ctx, id, protocol.RequestAnnotation, protocol.Repeat.Annotation())
		change := verdict.NewChange(id, object, object)
		// The grants of a deleted object are gone with it, and the server delivers a deletion by itself.
		if errors.Is(err, kube.ErrNotFound) && len(watcher.Survey(ctx, time.Time{}).Readers()[id]) > 0 {
			change.Projects = []string{"*"}
			warnings = append(warnings, fmt.Sprintf("%s does not exist, so the Applications that name it render without it", id))
		} else if err != nil {
			return "", nil, err
		}
		changes = append(changes, change)
	}
	return r.await(ctx, watcher, warnings, changes...)
}

// await returns a table of the verdicts and adds to the warnings, or fails.
func (r *refreshFlags) await(ctx context.Context, watcher *verdict.Watcher, warnings []string, changes ...verdict.Change) (string, []string, error) {
	r.progress.begin("Waiting for the Applications")
	for i := range changes {
		changes[i].OutsideTerraform = true
	}
	report := watcher.Await(ctx, verdict.Wait{Goal: r.waitFor}, changes...)
	var failures []string
	for _, m := range report.Messages() {
		// A delivery that is repeated is expected to change nothing.
		if m.Pending {
			failures = append(failures, m.Summary+": "+m.Detail)
		} else if m.State != verdict.NoEffect {
			warnings = append(warnings, m.Summary+": "+m.Detail)
		}
	}
	if len(failures) > 0 {
		return "", nil, errors.New(strings.Join(failures, "\n"))
	}
	var rows []string
	for _, o := range report.Outcomes {
		if o.App != "" {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s", objectArgument(o.ID, r.scope.ValuesNamespace), o.App, o.State))
		}
	}
	if len(rows) == 0 {
		return "", append(warnings, "no Application was refreshed. `helmbridge status` shows who names an object"), watcher.ClearPending(ctx, report)
	}
	return table("OBJECT\tAPPLICATION\tSTATE", rows), warnings, watcher.ClearPending(ctx, report)
}
