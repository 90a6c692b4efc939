package integration

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/integration/internal/audit"
	"github.com/muster/muster/integration/internal/rig"
)

const (
	receiverSecret  = "HOOK_SECRET=whsec_dGhlIHNlY3JldCBvZiB0aGVzZSB0ZXN0cw=="
	receiverTimeout = time.Second
)

// receiver is a webhook's endpoint. It writes down only the events that it acknowledges in time.
type receiver struct {
	t                 *testing.T
	link              *rig.Link
	isSlow, isFailing atomic.Bool

	mu    sync.Mutex
	taken []audit.Delivery
}

func startReceiver(t *testing.T) *receiver {
	t.Helper()
	r := &receiver{t: t}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.link = rig.NewLink(t, server.Listener.Addr().String())
	return r
}

func (r *receiver) config() string {
	return fmt.Sprintf("webhooks: {rx: {url: %q, events: [match.formed], secret_env: HOOK_SECRET, timeout: %v}}\n", "http://"+r.link.Address, receiverTimeout)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	switch {
	case r.isSlow.Load():
		<-request.Context().Done()
	case err != nil || r.isFailing.Load():
		w.WriteHeader(http.StatusInternalServerError)
	default:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.taken = append(r.taken, audit.Delivery{ID: request.Header.Get("webhook-id"), Subject: "mm.match.formed.any", Body: body})
	}
}

// fail has the receiver drop its connections as a killed one does, hang past the timeout, or answer with errors.
func (r *receiver) fail(random *rand.Rand) (heal func()) {
	switch random.IntN(3) {
	case 0:
		r.link.Set(rig.Cut)
	case 1:
		r.isSlow.Store(true)
	default:
		r.isFailing.Store(true)
	}
	return func() {
		r.link.Set(rig.Up)
		r.isSlow.Store(false)
		r.isFailing.Store(false)
	}
}

// await returns what the receiver has taken, once NATS has nothing more for it.
func (r *receiver) await(shard *rig.Shard) []audit.Delivery {
	js := must(jetstream.New(rig.Connect(r.t, shard.URL), jetstream.WithDefaultTimeout(time.Second)))
	rig.Eventually(r.t, "the webhook has no backlog", func() bool {
		consumer, err := js.Consumer(r.t.Context(), "MM_EVENTS", "webhook:main:rx")
		return err == nil && consumer.CachedInfo().NumPending == 0 && consumer.CachedInfo().NumAckPending == 0
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken)
}
