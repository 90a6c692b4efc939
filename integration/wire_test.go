package integration

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

// object is a message as a client in another language sees it, with none of Muster's types.
type object = map[string]any

// wire talks to a service in raw NATS messages. Tests write bodies as JSON whatever the encoding.
type wire struct {
	*testing.T
	nc     *nats.Conn
	format codec.Format
}

func (w wire) encode(body string) []byte {
	if w.format == codec.JSON || body == "" {
		return []byte(body)
	}
	return must(msgpack.Marshal(parse(body)))
}

func parse(text string) (value object) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%v in %q", err, text))
	}
	return value
}

// decode fails on a message in the other encoding.
func (w wire) decode(msg *nats.Msg) object {
	w.Helper()
	if w.format == codec.JSON {
		return parse(string(msg.Data))
	}
	var value object
	rig.Check(w, msgpack.Unmarshal(msg.Data, &value))
	return parse(string(must(json.Marshal(value))))
}

// holds reports whether got has all that want has. In want, "*" is any value and null is none.
func holds(got, want any) bool {
	switch want := want.(type) {
	case object:
		fields, isObject := got.(object)
		for key, value := range want {
			if key == eitherSide {
				isObject = isObject && holdsTeams(fields["teams"], value.([]any))
			} else {
				isObject = isObject && holds(fields[key], value)
			}
		}
		return isObject
	case []any:
		items, same := got.([]any)
		same = same && len(items) == len(want)
		for i := range want {
			same = same && holds(items[i], want[i])
		}
		return same
	}
	return got == want || want == "*" && got != nil
}

func (w wire) match(got object, want string) object {
	w.Helper()
	if !holds(got, parse(want)) {
		w.Fatalf("got  %s\nwant %s", must(json.Marshal(got)), want)
	}
	return got
}

// ask sends a request on mm.queue.<route>, and checks its reply.
func (w wire) ask(route, body, want string) object {
	w.Helper()
	msg, err := w.nc.Request("mm.queue."+route, w.encode(body), rig.Patience)
	rig.Check(w, err)
	return w.match(w.decode(msg), want)
}

// await repeats a request until its reply has what is wanted.
func (w wire) await(route, body, want string) {
	w.Helper()
	rig.Eventually(w, fmt.Sprintf("%s %s gives %s", route, body, want), func() bool {
		msg, err := w.nc.Request("mm.queue."+route, w.encode(body), time.Second)
		return err == nil && holds(w.decode(msg), parse(want))
	})
}

func (w wire) subscribe(subject string) *nats.Subscription {
	subscription := must(w.nc.SubscribeSync(subject))
	rig.Check(w, w.nc.Flush())
	return subscription
}

// hear checks a subscription's next message.
func (w wire) hear(subscription *nats.Subscription, want string) object {
	w.Helper()
	msg, err := subscription.NextMsg(rig.Patience)
	if err != nil {
		w.Fatalf("waiting for %s on %s: %v", want, subscription.Subject, err)
	}
	if got := msg.Header.Get("Content-Type"); got != "application/"+w.format.String() {
		w.Errorf("%s has the Content-Type %q", msg.Subject, got)
	}
	return w.match(w.decode(msg), want)
}

// solo is the join of one player, whose ticket has the same id.
func solo(id string, rating int) string {
	return fmt.Sprintf(`{"ticket": %q, "players": [{"id": %q, "rating": %d}]}`, id, id, rating)
}

func refused(code string) string { return `{"error": {"code": "` + code + `"}}` }

const queued = `{"state": "queued"}`

// lab is an embedded server in the test's own process, with a clock that moves only when told to.
type lab struct {
	wire
	server *embedded.Server
	log    *slog.Logger
	nowMS  atomic.Int64
}

const labEpochMS = 1_800_000_000_000

func newLab(t *testing.T, format codec.Format) *lab {
	t.Helper()
	l := &lab{log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
	l.nowMS.Store(labEpochMS)
	l.server = must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir(), Logger: l.log}))
	t.Cleanup(l.server.Close)
	l.wire = wire{t, rig.Connect(t, l.server.URL()), format}
	return l
}

func (l *lab) options(yaml string) service.Options {
	return service.Options{
		Config: must(config.Parse([]byte(yaml))), Events: l.format, Logger: l.log, Version: "v1.2.3",
		Now: func() time.Time { return time.UnixMilli(l.nowMS.Load()) },
	}
}

// serve starts a service that reaches the server at url, which may be a link's.
func (l *lab) serve(url string, options service.Options) *service.Service {
	l.Helper()
	started, err := service.Start(l.Context(), rig.Connect(l, url), options)
	rig.Check(l, err)
	l.Cleanup(func() { rig.Check(l, started.Stop()) })
	return started
}

func servedLab(t *testing.T, format codec.Format, yaml string) *lab {
	t.Helper()
	l := newLab(t, format)
	l.serve(l.server.URL(), l.options(yaml))
	return l
}

// advance moves the clock. The tick that is then due comes before the next request.
func (l *lab) advance(d time.Duration) { l.nowMS.Add(d.Milliseconds()) }

func inBothEncodings(t *testing.T, test func(*testing.T, codec.Format)) {
	t.Helper()
	t.Parallel()
	for _, format := range []codec.Format{codec.JSON, codec.MessagePack} {
		t.Run(format.String(), func(t *testing.T) { test(t, format) })
	}
}

func mustContain(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in: %s", part, text)
		}
	}
}

// eitherSide takes the place of the key "teams" for two whose sides are drawn by lot.
const eitherSide = "either side"

func holdsTeams(got any, want []any) bool {
	return holds(got, want) || holds(got, []any{want[1], want[0]})
}
