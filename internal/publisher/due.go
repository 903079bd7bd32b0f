package publisher

import (
	"context"
	"errors"
	"time"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/commit"
	"github.com/editionsync/editionsync/inventory"
)

// Released is the result of releasing what is due.
type Released struct {
	Outcome
	Refused []commit.Refused `json:"refused"`
	Next    edition.Time     `json:"next_release_at"`
}

const (
	maxClockLead = 30 * time.Second
	// lead is how long before a release its version is prepared.
	lead = 10 * time.Second
	// recheck bounds a sleep, so that an earlier release or a cancellation is seen.
	recheck = 5 * time.Second
	// imminent is how near the next release has to be for a wait to go on after releasing an overdue one.
	imminent = 10 * time.Minute
)

const dueReason = "release what is due"

// ReleaseDue releases every edition whose time has come by the store's clock, and reports those that a rule stops.
func (p *Publisher) ReleaseDue(ctx context.Context) (Released, error) {
	clock, err := p.storeClock(ctx)
	if err != nil {
		return Released{}, err
	}
	return p.releaseAt(ctx, clock.now())
}

func (p *Publisher) releaseAt(ctx context.Context, now time.Time) (r Released, err error) {
	r.Outcome, err = p.commit(ctx, "release", func(d *commit.Draft) error { return r.draft(d, now) })
	return r, err
}

func (r *Released) draft(d *commit.Draft, now time.Time) (err error) {
	if d.Now.Before(now) {
		d.Now = now // or a slow clock here would make the release look early
	}
	r.Next, d.Reason = "", dueReason
	if _, next := d.Base.Scheduled(now); !next.IsZero() {
		r.Next = roundUp(next)
	}
	r.Refused, err = d.ReleaseDue(now)
	return err
}

// AwaitRelease sleeps until the next release time, and commits on the instant. It first releases
// what is due already, and then waits on only if that was nothing, or the next time is imminent.
func (p *Publisher) AwaitRelease(ctx context.Context) (Released, error) {
	clock, err := p.storeClock(ctx)
	if err != nil {
		return Released{}, err
	}
	// A forgotten key has to show now, and not at the release time.
	head, err := inventory.ReadHead(ctx, p.docs, nil)
	if err == nil {
		err = p.writer.CheckBase(ctx, head)
	}
	if err != nil {
		return Released{}, err
	}
	start := clock.now()
	overdue, err := p.releaseAt(ctx, start)
	next := overdue.Next.Instant()
	if err != nil || next.IsZero() || (overdue.Changed && next.Sub(clock.now()) > imminent) {
		return overdue, err
	}
	if p.DryRun {
		return p.releaseAt(ctx, next)
	}
	released, err := p.await(ctx, clock, start)
	released.Changed, released.Moves = released.Changed || overdue.Changed, append(overdue.Moves, released.Moves...)
	return released, err
}

// await releases at the first release time after since.
func (p *Publisher) await(ctx context.Context, clock *storeClock, since time.Time) (Released, error) {
	var next time.Time
	for {
		switch head, err := p.writer.Snapshot(ctx); {
		case err != nil && (next.IsZero() || ctx.Err() != nil):
			return Released{}, err
		case err != nil:
			p.Log.Warn("the store cannot be read; still waiting", "error", err)
		default:
			_, found := head.Scheduled(since)
			if found.IsZero() {
				return p.releaseAt(ctx, clock.now()) // it was cancelled, or released by hand
			}
			if !found.Equal(next) {
				next = found
				p.Log.Info("waiting", "until", edition.TimeOf(next), "for", next.Sub(clock.now()).Round(time.Second))
			}
		}
		left := next.Sub(clock.now())
		if left <= lead {
			r, err := p.commitOnTheInstant(ctx, next)
			if err != nil || r.Changed || len(r.Refused) > 0 || r.Next == "" {
				return r, err
			}
			if head, err := p.writer.Snapshot(ctx); err == nil && head.Root().Event.Kind == "release" {
				return r, nil // a second job, or an operator, came first
			}
			since = next // it was put off at the last moment, and whoever did that counts on this wait
			continue
		}
		if err := p.Sleep(ctx, min(left-lead, recheck)); err != nil {
			return Released{}, err
		}
	}
}

// commitOnTheInstant leaves one write, the root's, for the release time itself. If anything
// is committed in the meantime, that write loses, and the release is judged again.
func (p *Publisher) commitOnTheInstant(ctx context.Context, at time.Time) (Released, error) {
	clock, err := p.storeClock(ctx) // afresh, since hours may have passed
	if err != nil {
		return Released{}, err
	}
	if err := clock.sharpen(ctx, at); err != nil {
		return Released{}, err
	}
	var r Released
	draft, built, err := p.prepare(ctx, &r, at)
	if err != nil {
		p.Log.Warn("the release could not be prepared, and is tried again on the instant", "error", err)
	}
	for _, refused := range r.Refused {
		p.Log.Warn("will be refused", "edition", refused.Ref, "rule", refused.Rule, "reason", refused.Reason)
	}
	for clock.now().Before(at) {
		if err := p.Sleep(ctx, at.Sub(clock.now())); err != nil {
			return Released{}, err
		}
	}
	if built != nil {
		switch err := p.writer.Land(ctx, built); {
		case err == nil:
			r.Outcome = Outcome{Seq: built.Version.Seq, Changed: true, Moves: movesOf(built.Version.Changes)}
			p.warnOfStale(draft)
			return r, nil
		case !errors.Is(err, commit.ErrLost):
			return Released{}, err
		}
	}
	return p.releaseAt(ctx, clock.now())
}

// prepare writes the leaves of the release at a time. It returns nil if that would change nothing.
func (p *Publisher) prepare(ctx context.Context, r *Released, at time.Time) (*commit.Draft, *commit.Built, error) {
	d, err := p.writer.Draft(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := p.labelled("release", func(d *commit.Draft) error { return r.draft(d, at) })(d); err != nil || !d.Changed() {
		return nil, nil, err
	}
	built, err := p.writer.Prepare(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	return d, built, nil
}
