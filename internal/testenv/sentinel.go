package testenv

import (
	"context"
	"slices"
)

// UseSentinel restarts the repo-server and the controller, which then ask a Sentinel for the master of that name.
func (a *ArgoCD) UseSentinel(ctx context.Context, address, master string) error {
	for _, name := range []string{ArgoCDRepoServer, ArgoCDController} {
		a.StopComponent(name)
		c := a.components[name]
		c.command = slices.Concat(c.command, []string{"--sentinel", address, "--sentinelmaster", master})
		a.components[name] = c
		if err := a.StartComponent(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
