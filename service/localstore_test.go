package service_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service"
)

var errLagging = errors.New("its replicas lag")

// slowStore is a real store whose replicas can lag, and whose folders sync only while syncing is not held.
type slowStore struct {
	service.LocalStore
	lags    atomic.Bool
	syncing sync.RWMutex
}

func (s *slowStore) Replicated() error {
	if s.lags.Load() {
		return errLagging
	}
	return s.LocalStore.Replicated()
}

func (s *slowStore) SyncFolders() {
	s.syncing.RLock()
	defer s.syncing.RUnlock()
	s.LocalStore.SyncFolders()
}

func TestBothProbesWaitForTheNodesReplicas(t *testing.T) {
	s := newSystem(t)
	options, store := s.options(duel), &slowStore{LocalStore: s.server}
	options.Store = store
	store.lags.Store(true)
	p := s.start(options)
	if ready, serving := p.Ready(), p.Serving(); !errors.Is(ready, errLagging) || !errors.Is(serving, errLagging) {
		t.Errorf("ready: %v; serving: %v", ready, serving)
	}
	store.lags.Store(false)
	s.eventually("both are green", func() bool { return p.Ready() == nil && p.Serving() == nil })
}

func TestAReplyWaitsForTheStoresFoldersToBeSynced(t *testing.T) {
	s := newSystem(t)
	options, store := s.options(duel), &slowStore{LocalStore: s.server}
	options.Store = store
	s.start(options)
	replies := s.subscribe(nats.NewInbox())
	store.syncing.Lock()
	err := s.nc.PublishRequest("mm.queue.duel.join", replies.Subject, []byte(`{"players": [{"id": "ana", "rating": 0}]}`))
	_, early := replies.NextMsg(200 * time.Millisecond)
	store.syncing.Unlock()
	s.check(err)
	if !errors.Is(early, nats.ErrTimeout) {
		t.Fatalf("before the sync: got a reply, or %v", early)
	}
	s.next(replies)
}
