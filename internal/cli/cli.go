// Package cli is helmbridge's command line. Standard output gets the whole
// result or nothing; messages go to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
)

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// program is what all commands share.
type program struct {
	version  string
	renderer *chart.Renderer
	stdin    io.Reader
	progress *progress
}

func (p program) userAgent() string { return "helmbridge/" + p.version }

// failure is an error in the work, as opposed to one in the arguments.
type failure struct{ error }

// Run carries out a command line and returns the exit code.
func Run(ctx context.Context, version string, renderer *chart.Renderer, args []string, stdout, stderr io.Writer) int {
	p := program{version, renderer, os.Stdin, newProgress(stderr)}
	root := &cobra.Command{
		Use:   "helmbridge",
		Short: "Render Helm charts from an ordered list of values sources",
		Long: "helmbridge renders Helm charts from an ordered list of values sources: ConfigMaps, Secrets, files and inline values.\n" +
			"Started by Terraform, it is a provider. It exits with 0 on success, 1 on failure and 2 on wrong usage.",
		Version: version, SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(p.renderCommand(), p.explainCommand(), p.valuesCommand(), p.statusCommand(), p.historyCommand(), p.refreshCommand(),
		p.rollbackCommand(), p.diffCommand(), p.serveCommand(), p.argocdCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	refuseUnknownTopics(root)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(failure)):
		fmt.Fprintf(stderr, "helmbridge: %v\n", err)
		return exitFailure
	default:
		fmt.Fprintf(stderr, "helmbridge: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	}
}

// refuseUnknownTopics makes Cobra's own commands fail on a word that they do not know, where they would exit with 0.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error { return errors.New("a shell is missing") }
		}
	}
}

// work makes a command of a function that returns all its output, or fails.
// A signal ends the command at once, even while the function computes or waits for a pipe.
func (p program) work(run func(ctx context.Context, args []string) (output string, warnings []string, err error)) func(*cobra.Command, []string) error {
	runAndPrint := func(cmd *cobra.Command, args []string) error {
		output, warnings, err := run(cmd.Context(), args)
		p.progress.end()
		if err != nil {
			return withClusterHint(err)
		}
		for _, w := range warnings {
			fmt.Fprintf(cmd.ErrOrStderr(), "helmbridge: warning: %s\n", w)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), output)
		return err
	}
	return func(cmd *cobra.Command, args []string) error {
		done := make(chan error, 1)
		go func() { done <- runAndPrint(cmd, args) }()
		select {
		case <-cmd.Context().Done():
			p.progress.end()
			return failure{context.Cause(cmd.Context())}
		case err := <-done:
			if err != nil {
				return failure{err}
			}
			return nil
		}
	}
}

func (p program) argocdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "argocd", Short: "Commands that Argo CD runs", Args: cobra.NoArgs,
		// Help with exit code 0 would pass for an empty render in a mistyped plugin.yaml.
		RunE: func(*cobra.Command, []string) error { return errors.New("a command is missing") },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "generate",
		Short: "Render the chart in the working directory, as a config management plugin",
		Args:  cobra.NoArgs,
		RunE: p.work(func(ctx context.Context, _ []string) (string, []string, error) {
			result, err := sidecar.Generate(ctx, p.renderer, p.userAgent())
			if err != nil {
				return "", nil, err
			}
			return result.Manifest, result.Warnings, nil
		}),
	})
	return cmd
}
