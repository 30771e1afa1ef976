package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type statusFlags struct {
	program
	clusterFlags
	format  outputFormat
	only    *kube.ID
	wrong   bool
	wait    bool
	timeout time.Duration
}

func (p program) statusCommand() *cobra.Command {
	s := &statusFlags{program: p}
	cmd := &cobra.Command{
		Use:   "status [KIND/NAME]",
		Short: "Show who reads each published object, and why a value does not arrive",
		Long: "Show each published object's consumers, their route and their state, and what is wrong with the set-up.\n" +
			"KIND is configmap or secret. It prints no value, changes nothing, and exits with 1 if anything is wrong.",
		Example: "  helmbridge status\n  helmbridge status configmap/shop-infra -o json\n  helmbridge status configmap/shop-infra --wait",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
			ids, err := s.objects(args)
			if len(ids) == 1 {
				s.only = &ids[0]
			}
			return err
		}),
		RunE: p.work(s.run),
		// Findings are a result, so they are printed although the command fails.
		PostRunE: func(*cobra.Command, []string) error {
			if s.wrong {
				return failure{errors.New("something is wrong with the set-up; see the findings")}
			}
			return nil
		},
	}
	s.registerSearch(cmd)
	s.format.register(cmd)
	cmd.Flags().BoolVar(&s.wait, "wait", false, "wait until each consumer is healthy or has failed, and show its progress on standard error")
	cmd.Flags().DurationVar(&s.timeout, "timeout", 0, "how long --wait goes on without progress (default 11m for a rollout or hook, else 2m)")
	return cmd
}

func (s *statusFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	s.progress.begin("Reading the Applications")
	watcher := &verdict.Watcher{Client: s.cluster(), Scope: s.scope, Renderer: s.renderer, Timeout: s.timeout, Progress: s.progress.log}
	report, err := watcher.Overview(ctx, s.only, s.wait)
	if err != nil {
		return "", nil, err
	}
	s.wrong = slices.ContainsFunc(report.Findings, func(f verdict.Finding) bool { return !f.Note })
	if s.format == formatJSON {
		return toJSON(report, "  ") + "\n", nil, nil
	}
	if len(report.Objects)+len(report.Findings) == 0 {
		return fmt.Sprintf("No object in the namespace %s is granted to a project, and no Application in %s names one.\n",
			s.scope.ValuesNamespace, s.scope.Namespace), nil, nil
	}
	return s.table(report.Objects) + findingsText(report.Findings), nil, nil
}

func (s *statusFlags) table(objects []verdict.Object) string {
	var rows []string
	for _, o := range objects {
		name := objectArgument(kube.ID{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}, s.scope.ValuesNamespace)
		for _, c := range o.Consumers {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s", name, c.Application, c.Project, c.Route, c.State))
		}
		if len(o.Consumers) == 0 {
			rows = append(rows, name+"\t-\t-\t-\tno consumer")
		}
	}
	return table("OBJECT\tAPPLICATION\tPROJECT\tROUTE\tSTATE", rows)
}

// findingsText prints once what is the same for several Applications.
func findingsText(findings []verdict.Finding) string {
	var distinct []verdict.Finding
	apps := map[verdict.Finding][]string{}
	for _, f := range findings {
		app := f.Application
		f.Application = ""
		if _, seen := apps[f]; !seen {
			distinct = append(distinct, f)
		}
		apps[f] = append(apps[f], app)
	}
	var text strings.Builder
	for _, f := range distinct {
		heading := string(f.Cause)
		if f.Note {
			heading = "note, " + heading
		}
		if subject := strings.Trim(f.Object+", "+argocd.Abridge(apps[f]), ", "); subject != "" {
			heading += ": " + subject
		}
		fmt.Fprintf(&text, "\n%s\n  %s\n", heading, strings.ReplaceAll(strings.TrimSpace(f.Problem+"\n"+f.Fix), "\n", "\n  "))
	}
	return text.String()
}
