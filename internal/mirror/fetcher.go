package mirror

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/editionsync/editionsync/edition"
)

// A purpose says why an edition is fetched. Each has its own queue, so that a large prefetch
// never stands in front of a release.
type purpose int

const (
	forRelease  purpose = iota // it is live, and not yet served
	forRepair                  // it is served, and may lack files
	forPrefetch                // it is embargoed
	purposes
)

// A wish is an edition that the host should hold.
type wish struct {
	product string
	target
	purpose purpose
	base    target // the product's served edition, whose data files are known to be good
	suspect bool   // the product has damage, so not even those files are trusted
	signed  bool   // the catalog is, so the edition may have a signature to keep
	urgent  bool   // it replaces a withdrawn edition, so it does not wait for the others
}

func (w wish) ref() edition.Ref { return edition.Ref{Product: w.product, Edition: w.Edition} }

// A job is the work on one wish. The fetcher's lock guards its fields.
type job struct {
	wish
	ready    bool
	failure  failure
	failures int
	cancel   context.CancelFunc // set while it runs
	stopped  chan struct{}      // closed when that run has returned
}

// A fetcher stages editions in the background, and retries those that fail, so that the host
// goes on polling during a long download.
type fetcher struct {
	ctx     context.Context
	stage   func(context.Context, wish) error
	now     func() time.Time
	limits  [purposes]int
	changed chan struct{} // a queue has drained, or a job has an outcome that should not wait for that

	mu      sync.Mutex
	jobs    map[string]*job // by manifest hash
	queues  [purposes][]*job
	running [purposes]int
}

// want makes the wishes the fetcher's work. It stops all other jobs, but for the products to spare,
// and returns the wishes of those that it stopped.
func (f *fetcher) want(wishes []wish, spare func(product string) bool) []wish {
	wanted := make(map[string]wish, len(wishes))
	for _, w := range wishes {
		wanted[w.Manifest] = w
	}
	dropped := f.drop(func(j *job) bool {
		if w, ok := wanted[j.Manifest]; ok {
			return !j.ready && w.purpose != j.purpose // it starts again in its new queue, and resumes
		}
		return !spare(j.product)
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range wishes {
		if j, ok := f.jobs[w.Manifest]; ok {
			j.wish = w
			continue
		}
		j := &job{wish: w}
		f.jobs[w.Manifest] = j
		if w.urgent {
			f.queues[w.purpose] = slices.Insert(f.queues[w.purpose], 0, j)
		} else {
			f.queues[w.purpose] = append(f.queues[w.purpose], j)
		}
	}
	f.pump()
	return dropped
}

// drop forgets the matching jobs, and returns their wishes once none of them is running.
func (f *fetcher) drop(match func(*job) bool) []wish {
	var dropped []wish
	var stopping []chan struct{}
	f.mu.Lock()
	for hash, j := range f.jobs {
		if match(j) {
			delete(f.jobs, hash)
			dropped = append(dropped, j.wish)
			if j.cancel != nil {
				j.cancel()
				stopping = append(stopping, j.stopped)
			}
		}
	}
	f.mu.Unlock()
	for _, stopped := range stopping {
		<-stopped
	}
	return dropped
}

// pump starts queued jobs while there is room. The caller holds the lock.
func (f *fetcher) pump() {
	for p := range purposes {
		for len(f.queues[p]) > 0 && f.running[p] < f.limits[p] {
			j := f.queues[p][0]
			f.queues[p] = f.queues[p][1:]
			if f.jobs[j.Manifest] != j {
				continue // dropped while it waited
			}
			var ctx context.Context
			ctx, j.cancel = context.WithCancel(f.ctx)
			j.stopped = make(chan struct{})
			f.running[p]++
			go func(w wish) { f.finish(j, p, f.stage(ctx, w)) }(j.wish)
		}
	}
}

func (f *fetcher) finish(j *job, p purpose, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	j.cancel()
	close(j.stopped)
	j.cancel, j.ready = nil, err == nil
	f.running[p]--
	failed := err != nil && f.jobs[j.Manifest] == j && f.ctx.Err() == nil
	if failed {
		if j.failures++; j.failures == 1 {
			j.failure.since = f.now()
		}
		j.failure.err = err
		time.AfterFunc(backoff(j.failures), func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.queues[p] = append(f.queues[p], j)
			f.pump()
		})
	}
	f.pump()
	if f.running[p] == 0 || (failed && j.failures == 1) || (j.ready && (j.failures > 0 || j.urgent)) {
		f.poke()
	}
}

// poke wakes the host's loop.
func (f *fetcher) poke() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// A census is the state of all jobs at one instant.
type census struct {
	ready   map[string]wish // by manifest hash
	failed  []job           // oldest first, so that the few which are shown stay the same while more fail
	pending [purposes]int   // jobs that have neither finished nor failed
}

func (f *fetcher) census() census {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := census{ready: map[string]wish{}}
	for hash, j := range f.jobs {
		switch {
		case j.ready:
			c.ready[hash] = j.wish
		case j.failures > 0:
			c.failed = append(c.failed, *j)
		default:
			c.pending[j.purpose]++
		}
	}
	slices.SortFunc(c.failed, func(a, b job) int {
		return cmp.Or(a.failure.since.Compare(b.failure.since), cmp.Compare(a.Manifest, b.Manifest))
	})
	return c
}

func (c census) isReady(t target) bool {
	_, ok := c.ready[t.Manifest]
	return ok
}

// has reports whether there is a job for a manifest hash.
func (f *fetcher) has(hash string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.jobs[hash] != nil
}
