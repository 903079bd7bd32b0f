package mirror

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/editionsync/editionsync/internal/interrupt"
)

// scrub hashes what is served, slowly and for ever, and marks the products that are damaged.
// It takes them in no fixed order, so a host that restarts often still gets round to all of them.
func (m *Mirror) scrub(ctx context.Context) {
	a := auditor{dir: m.dir, tiers: m.Tiers, sink: throttle{ctx, rate.NewLimiter(rate.Limit(m.ScrubRate), bufferSize)}}
	for ctx.Err() == nil {
		pause := m.ScrubPause
		if pass := m.shown.Load(); len(pass.Links) == 0 {
			pause = min(pause, time.Second)
		} else {
			for product := range pass.Links {
				m.scrubProduct(ctx, a, product)
			}
		}
		_ = interrupt.Sleep(ctx, pause)
	}
}

func (m *Mirror) scrubProduct(ctx context.Context, a auditor, product string) {
	g := m.shown.Load()
	if g.Links[product].Edition == "" {
		return
	}
	findings, err := a.product(ctx, g, product)
	// After a switch, a clean-up may have taken what we were reading.
	if err != nil || len(findings) == 0 || m.shown.Load().N != g.N {
		return
	}
	m.Log.Warn("damage on this host", "key", findings[0].Key, "problem", findings[0].Problem, "findings", len(findings))
	if err := m.dir.markSuspect(product); err != nil {
		m.Log.Warn("the damage cannot be marked for repair", "error", err)
	}
	m.fetcher.poke()
}

// A throttle is a sink that takes bytes at a limited rate.
type throttle struct {
	ctx   context.Context
	limit *rate.Limiter
}

// leastRead is what a shorter read counts as. By their bytes alone, small files would keep a core and the disk busy.
const leastRead = 16 << 10

func (t throttle) Write(p []byte) (int, error) {
	return len(p), t.limit.WaitN(t.ctx, max(len(p), leastRead))
}
