package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // Argo CD knows every zone, so a runner without a database of zones must too.

	// The image has no time zones of its own.
	_ "time/tzdata"

	"github.com/gobwas/glob"
	"github.com/robfig/cron/v3"
)

// SyncWindow allows or denies syncs at certain times (SyncWindows in pkg/apis/application/v1alpha1/types.go, 3.5).
type SyncWindow struct {
	Kind, Schedule, Duration, TimeZone string
	Applications, Clusters, Namespaces []string
	AndOperator                        bool
}

func (w SyncWindow) String() string {
	return fmt.Sprintf("the %s window %q for %s", w.Kind, w.Schedule, w.Duration)
}

// ClosedWindow returns the window that keeps the Application from an automated sync at a time, or nil.
func (l AppProjectList) ClosedWindow(app *Application, now time.Time) *SyncWindow {
	var closed *SyncWindow
	allowed := false
	for _, project := range l {
		for _, w := range project.Spec.SyncWindows {
			switch {
			case project.Name != app.Project() || !w.appliesTo(app):
			case w.Kind == "deny" && w.active(now):
				return &w
			case w.Kind == "allow":
				allowed = allowed || w.active(now)
				closed = &w
			}
		}
	}
	if allowed {
		return nil
	}
	return closed
}

func (w SyncWindow) active(now time.Time) bool {
	// Argo CD takes a time zone that it does not know for UTC.
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	schedule, scheduleErr := cron.ParseStandard("CRON_TZ=" + zone.String() + " " + w.Schedule)
	duration, durationErr := time.ParseDuration(w.Duration)
	// Argo CD syncs nothing under a window that it cannot read.
	if scheduleErr != nil || durationErr != nil {
		return w.Kind == "deny"
	}
	return schedule.Next(now.Add(-duration)).Before(now)
}

func (w SyncWindow) appliesTo(app *Application) bool {
	destination := app.Spec.Destination
	name := matchesAny(w.Applications, app.Name)
	cluster := matchesAny(w.Clusters, cmp.Or(destination.Name, destination.Server))
	namespace := matchesAny(w.Namespaces, destination.Namespace)
	differs := !name && len(w.Applications) > 0 || !cluster && len(w.Clusters) > 0 || !namespace && len(w.Namespaces) > 0
	return (name || cluster || namespace) && (!w.AndOperator || !differs)
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(text)
	})
}
