package decrypt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// runDetached runs a program that the operator's environment names, with no
// terminal to prompt on. Its error does not repeat the command line.
func runDetached(ctx context.Context, args []string, stdin string, env ...string) (stdout, stderr []byte, err error) {
	var out, errOut cappedBuffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...) //nolint:gosec // No argument comes from the file.
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	cmd.WaitDelay = time.Second // An agent that it starts may keep the pipes open.
	detach(cmd)

	if cmd.Start() != nil {
		return nil, nil, errors.New("the program is not installed or cannot be started")
	}
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, errOut, fmt.Errorf("the program failed (%w)", err)
	}
	return out, errOut, nil
}

// cappedBuffer stops a program whose output is far too long to be keys.
type cappedBuffer []byte

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > 1<<20 {
		return 0, errors.New("more than 1 MiB of output")
	}
	*b = append(*b, p...)
	return len(p), nil
}
