//go:build unix

package decrypt

import (
	"os/exec"
	"syscall"
)

// detach gives cmd a session of its own: it cannot open /dev/tty, and its children end with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
