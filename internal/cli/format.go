package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// outputFormat is the value of --output.
type outputFormat string

const (
	formatText outputFormat = "text"
	formatJSON outputFormat = "json"
)

func (f *outputFormat) register(cmd *cobra.Command) {
	*f = formatText
	cmd.Flags().VarP(f, "output", "o", "text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *outputFormat) String() string { return string(*f) }
func (*outputFormat) Type() string     { return "format" }

func (f *outputFormat) Set(text string) error {
	*f = outputFormat(text)
	if *f != formatText && *f != formatJSON {
		return errors.New("--output is text or json")
	}
	return nil
}

// table aligns rows whose cells are parted by tabs.
func table(heading string, rows []string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(append([]string{heading}, rows...), "\n"))
	_ = aligned.Flush()
	return text.String()
}
