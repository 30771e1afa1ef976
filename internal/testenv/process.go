package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
)

// Process is a server that logs to a file.
type Process struct {
	cmd *exec.Cmd
	log string
}

// StartProcess starts command with exactly the environment env.
func StartProcess(log string, env []string, command ...string) (*Process, error) {
	file, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, env...), file, file
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w (make puts the pinned tools on PATH)", err)
	}
	return &Process{cmd, log}, nil
}

// Stop kills the process and waits for it.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// Tail returns the end of the log.
func (p *Process) Tail() string {
	text, _ := os.ReadFile(p.log)
	return fmt.Sprintf("%s:\n%s", p.log, text[max(0, len(text)-4000):])
}

// FreePorts returns n loopback ports that are not in use.
func FreePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		address, _ := listener.Addr().(*net.TCPAddr)
		ports[i] = address.Port
	}
	return ports, nil
}
