package mirror

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"time"

	"github.com/gofrs/flock"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/durable"
)

// A pin or a veto holds a host at what it serves. Neither holds back a withdrawal.

// A Pin is an operator's hold on a host. It is a file, so it outlives a restart.
type Pin struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
}

// readPin returns nil if the host is not pinned.
func (l layout) readPin() (*Pin, error) {
	var pin Pin
	if err := readJSON(l.private("pin.json"), &pin); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &pin, nil
}

// betweenSwitches runs act while live cannot move. It locks the private directory itself, so that
// a pin by root leaves no lock file that syncd's own user cannot open.
func (l layout) betweenSwitches(act func() error) error {
	lock := flock.New(l.private(""), flock.SetFlag(0))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(act(), lock.Close())
}

// SetPin pins the host in dir, or lets it go if pin is nil, and reports whether that changes anything.
func SetPin(dir string, pin *Pin, dryRun bool) (changed bool, _ error) {
	l := layout(dir)
	if _, serving, err := l.inspect(); err != nil {
		return false, err
	} else if serving.N == 0 && pin != nil {
		return false, edition.Refuse("empty", "%s serves nothing yet", dir).WithCure("pin it after its first sync")
	}
	err := l.betweenSwitches(func() error {
		have, unreadable := l.readPin()
		switch changed = unreadable != nil || (have == nil) != (pin == nil); {
		case !changed || dryRun:
			return nil
		case pin != nil:
			return writeJSON(l.private("pin.json"), pin)
		}
		return errors.Join(durable.Remove(l.private("pin.json")), durable.SyncDir(l.private("")))
	})
	return changed, err
}

// pinned is the refusal of a switch on a pinned host, or nil.
func (m *Mirror) pinned() (err error) {
	if m.pin, err = m.dir.readPin(); err != nil || m.pin == nil {
		return err
	}
	return edition.Refuse("pinned", "the host is pinned, and a newer version waits").WithCure("let it go with: syncd unpin")
}

// A veto is the latest refusal of --exec-before.
type veto struct {
	links   map[string]target
	err     error
	times   int
	retryAt time.Time
}

// hold says why links may not be served now, or is nil.
func (m *Mirror) hold(links map[string]target) error {
	if err := m.pinned(); err != nil {
		return err
	}
	if time.Now().Before(m.veto.retryAt) && maps.Equal(links, m.veto.links) {
		return m.veto.err
	}
	return nil
}

// errHeld means that the next turn has to decide again at once, as when a pin or a veto came during a switch.
var errHeld = errors.New("held")

// ask shows the staged generation to --exec-before. It polls meanwhile, since a withdrawal does not wait for a hook.
func (m *Mirror) ask(ctx context.Context, next *generation) error {
	if m.Before == nil {
		return nil
	}
	call, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	verdict, change := make(chan error, 1), m.change("before", next, oldEditions{}.leaving(m.serving.Links, next.moved))
	go func() { verdict <- m.Before(call, change) }()
	for tick := time.Tick(min(m.Interval, withdrawalPatience)); ; {
		select {
		case err := <-verdict:
			if err == nil || ctx.Err() != nil {
				m.veto = veto{}
				return ctx.Err()
			}
			times := m.veto.times + 1
			refusal := edition.Refuse("veto", "--exec-before has not approved version %d: %v", next.Root.Seq, err).
				WithCure("it is asked again within 30 s, or on SIGHUP")
			m.veto = veto{next.Links, refusal, times, time.Now().Add(backoff(times + 2))}
			time.AfterFunc(backoff(times+2), m.fetcher.poke)
			return errHeld
		case <-tick:
			m.beat() // the hook has its own time limit
			m.poll(ctx)
			if m.withdrawalOverdue() || anyWithdrawn(next.Links, m.state.Withdrawn) {
				stop(errors.New("it was stopped for a withdrawal"))
			}
		}
	}
}

// withdrawalOverdue reports whether a served edition has been known as withdrawn for too long to wait.
func (m *Mirror) withdrawalOverdue() bool {
	if !anyWithdrawn(m.serving.Links, m.state.Withdrawn) {
		m.withdrawnSince = time.Time{}
		return false
	} else if m.withdrawnSince.IsZero() {
		m.withdrawnSince = time.Now()
	}
	return time.Since(m.withdrawnSince) >= withdrawalPatience
}
