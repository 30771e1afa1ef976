package decrypt

import (
	"os/exec"
	"syscall"
)

// detach starts cmd without a console.
func detach(cmd *exec.Cmd) {
	const detachedProcess = 0x00000008
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detachedProcess}
}
