package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/outbox"
)

const (
	firstRetry  = 500 * time.Millisecond
	retryGrowth = 1.5
	lastRetry   = 5 * time.Minute
	// maxReplyBytes is how much of a reply is read.
	maxReplyBytes = 64 << 10
	// minSecretChars is 128 bits in Base64.
	minSecretChars = 22
)

// settings are all of a config that an endpoint depends on.
type settings struct {
	config.Webhook
	retention time.Duration
}

// endpoint is one webhook, under one version of its settings.
type endpoint struct {
	settings
	dispatcher *Dispatcher
	name       string
	since      time.Time
	signer     *standardwebhooks.Webhook
	http       *http.Client
	log        *slog.Logger
	health     *health
}

func (d *Dispatcher) newEndpoint(name string, s settings) (*endpoint, error) {
	if s.Timeout <= 0 || s.Concurrency <= 0 || len(s.Events) == 0 {
		return nil, errors.New("it needs events, a timeout and a concurrency")
	}
	signer, err := signerFrom(s.SecretEnv)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.MaxResponseHeaderBytes = s.Concurrency, s.Concurrency, maxReplyBytes
	log := d.options.Logger.With("webhook", name)
	return &endpoint{
		settings: s, dispatcher: d, name: name, since: time.Now(), signer: signer, log: log,
		health: &health{dispatcher: d, log: log, latest: Status{Name: name}},
		http: &http.Client{
			Transport: transport, Timeout: s.Timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

func signerFrom(variable string) (*standardwebhooks.Webhook, error) {
	const advice = `make one with: echo "whsec_$(openssl rand -base64 32)"`
	secret := strings.TrimSpace(os.Getenv(variable))
	if secret == "" {
		return nil, fmt.Errorf("the environment variable %s, its secret_env, is not set; %s", variable, advice)
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil || len(strings.TrimPrefix(secret, "whsec_")) < minSecretChars {
		return nil, fmt.Errorf("the secret in %s must be whsec_ and the Base64 of 16 bytes or more; %s", variable, advice)
	}
	return signer, nil
}

// handle makes one attempt at an event. It ignores the errors of its acknowledgements: a lost one only brings the event again.
func (e *endpoint) handle(ctx context.Context, msg jetstream.Msg) {
	origin, isEvent := outbox.OriginOf(msg.Headers())
	event, err := codec.DecodeEvent(msg.Subject(), msg.Data())
	if err != nil || !isEvent {
		e.log.Error("skipping a message that is not an event", "subject", msg.Subject(), "cause", err)
		_ = msg.Term()
		return
	}
	if !e.dispatcher.isOwn(origin, event) {
		_ = msg.Ack()
		return
	}

	stopReminding := spawn(func(ctx context.Context) {
		for sleep.For(ctx, ackWait/3) {
			_ = msg.InProgress()
		}
	})
	err = e.deliver(ctx, msg.Headers().Get(jetstream.MsgIDHeader), event)
	stopReminding()
	switch {
	case err == nil:
		_ = msg.Ack()
		e.health.succeeded()
	case ctx.Err() != nil: // the next leader, or the endpoint's next settings, need not wait
		_ = msg.Nak()
	default:
		_ = msg.NakWithDelay(retryDelay(msg))
		sleep.For(ctx, e.health.failed(err))
	}
}

// isOwn goes by the shard that made an event, which still owes it after its queue has moved.
func (d *Dispatcher) isOwn(origin outbox.Origin, event codec.Event) bool {
	if origin.Shard != "" {
		return origin.Shard == d.options.Shard
	}
	_, queue := event.Topic()
	return !d.options.IsForeign(queue)
}

func retryDelay(msg jetstream.Msg) time.Duration {
	delay := float64(firstRetry)
	if about, err := msg.Metadata(); err == nil {
		delay = min(delay*math.Pow(retryGrowth, float64(about.NumDelivered-1)), float64(lastRetry))
	}
	const jitter = 0.25 // so that events which failed together do not return together
	return time.Duration(delay * (1 - jitter*rand.Float64()))
}

func (e *endpoint) deliver(ctx context.Context, id string, event codec.Event) error {
	response, err := e.post(ctx, id, event)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which may hold a key
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the reply has the status %d", response.StatusCode)
	}
	match, isMatch := event.(*codec.MatchEvent)
	if !isMatch || match.Event != codec.MatchFormed {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the reply is cut off: %w", err)
	}
	return e.assign(ctx, &match.Match, reply)
}

func (e *endpoint) post(ctx context.Context, id string, event codec.Event) (*http.Response, error) {
	body, err := codec.JSON.Append(nil, event)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := e.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", codec.JSON.ContentType())
	request.Header.Set("User-Agent", "muster")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return e.http.Do(request)
}
