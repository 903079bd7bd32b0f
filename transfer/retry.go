package transfer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/editionsync/editionsync/internal/interrupt"
)

// A transientError is a fault that the same call may not meet again. Only a back end can tell.
type transientError struct{ error }

func (t transientError) Unwrap() error { return t.error }

// A spentError has had its retries. It ends them in a Put whose content comes from another store.
type spentError struct{ error }

func (s spentError) Unwrap() error { return s.error }

func isTransient(err error) bool {
	return errors.As(err, new(transientError)) && !errors.As(err, new(spentError))
}

// The pauses double, and add up to 3.1 s unless the server asks for more: the callers have slower loops of their own.
const (
	maxAttempts = 6
	firstPause  = 100 * time.Millisecond
)

// retryStore repeats the calls of a Store that meet a transient fault.
type retryStore struct {
	Store
	pause func(context.Context, time.Duration) error
}

func withRetries(s Store) Store { return retryStore{s, interrupt.Sleep} }

func (r retryStore) repeat(ctx context.Context, call func() error) error {
	for attempt := 1; ; attempt++ {
		err := call()
		if !isTransient(err) {
			return err
		}
		if attempt == maxAttempts {
			return spentError{fmt.Errorf("%w (tried %d times)", err, attempt)}
		}
		// Jitter keeps the hosts that one fault hit from coming back together.
		longest := firstPause << (attempt - 1)
		pause := longest - rand.N(longest/2)
		if asked, ok := errors.AsType[postponedError](err); ok {
			pause += max(asked.pause, 0)
		}
		if stopped := r.pause(ctx, pause); stopped != nil {
			return spentError{fmt.Errorf("%w (then %w)", err, stopped)}
		}
	}
}

func (r retryStore) Unwrap() Store { return r.Store }

func (r retryStore) Stat(ctx context.Context, key string) (info Info, err error) {
	err = r.repeat(ctx, func() (err error) { info, err = r.Store.Stat(ctx, key); return err })
	return info, err
}

// Put can meet its own write, if a reply was lost. The caller learns that by reading the key back.
func (r retryStore) Put(ctx context.Context, key string, content Content, when Condition) error {
	return r.repeat(ctx, func() error { return r.Store.Put(ctx, key, content, when) })
}

// List goes on after the last key that it visited, so that no key is visited twice.
func (r retryStore) List(ctx context.Context, query Query, visit func(Info) error) error {
	var visitErr error
	err := r.repeat(ctx, func() error {
		err := r.Store.List(ctx, query, func(info Info) error {
			query.After = info.Key
			visitErr = visit(info)
			return visitErr
		})
		if visitErr != nil {
			return nil // the caller's error is not ours to retry
		}
		return err
	})
	if visitErr != nil {
		return visitErr
	}
	return err
}

func (r retryStore) Delete(ctx context.Context, key string) error {
	return r.repeat(ctx, func() error { return r.Store.Delete(ctx, key) })
}

func (r retryStore) Now(ctx context.Context) (now time.Time, err error) {
	err = r.repeat(ctx, func() (err error) { now, err = r.Store.Now(ctx); return err })
	return now, err
}
