package transfer

import (
	"context"
	"io"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/editionsync/editionsync/internal/interrupt"
	"github.com/editionsync/editionsync/inventory"
)

const (
	maxBurst  = 256 << 10
	headStart = 64 << 10 // the bytes of an Inventory document that never wait
)

// pacedStore holds the reads and uploads of a Store to one rate.
type pacedStore struct {
	Store
	limiter *rate.Limiter
	pause   func(context.Context, time.Duration) error
}

func withBandwidth(s Store, perSecond int64) Store {
	if perSecond <= 0 {
		return s
	}
	// Small turns keep every connection moving, so that no server takes one for idle.
	burst := int(min(max(perSecond/20, 1), maxBurst))
	return &pacedStore{s, rate.NewLimiter(rate.Limit(perSecond), burst), interrupt.Sleep}
}

func (s *pacedStore) Unwrap() Store { return s.Store }

func (s *pacedStore) Get(ctx context.Context, key string, span Span) (*Object, error) {
	object, err := s.Store.Get(ctx, key, span)
	if err == nil {
		object.ReadCloser = s.pace(ctx, key, object.ReadCloser)
	}
	return object, err
}

func (s *pacedStore) Put(ctx context.Context, key string, content Content, when Condition) error {
	open := content.Open
	content.Open = func(ctx context.Context) (io.ReadCloser, error) {
		source, err := open(ctx)
		if err != nil {
			return nil, err
		}
		return s.pace(ctx, key, source), nil
	}
	return s.Store.Put(ctx, key, content, when)
}

func (s *pacedStore) pace(ctx context.Context, key string, body io.ReadCloser) io.ReadCloser {
	paced := &pacedBody{ReadCloser: body, ctx: ctx, store: s}
	// A withdrawal must not queue behind a download. Its bytes still count, and the files pay for them.
	if key == inventory.CurrentKey || key == inventory.CatalogKey || strings.HasPrefix(key, "inventory/") {
		paced.urgent = headStart
	}
	return paced
}

type pacedBody struct {
	io.ReadCloser
	ctx    context.Context
	store  *pacedStore
	urgent int
}

func (b *pacedBody) Read(p []byte) (int, error) {
	limiter := b.store.limiter
	n, err := b.ReadCloser.Read(p[:min(len(p), limiter.Burst())])
	if n == 0 {
		return 0, err
	}
	turn := limiter.ReserveN(time.Now(), n)
	if b.urgent > 0 {
		b.urgent -= n
	} else if delay := turn.Delay(); delay > 0 {
		if stopped := b.store.pause(b.ctx, delay); stopped != nil {
			turn.Cancel()
			return n, stopped
		}
	}
	return n, err
}
