package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
	"github.com/muster/muster/web"
	"github.com/muster/muster/web/players"
)

// interfaces are the ways in which BenchmarkFeatures reaches a feature.
var interfaces = []struct {
	name string
	run  func(*trial)
}{
	{"library", (*trial).useLibrary},
	{"msgpack", served(overNATS(codec.MessagePack))},
	{"json", served(overNATS(codec.JSON))},
	{"client", served(overClient)},
	{"http", served(overHTTP)},
	{"players", served(overPlayersListener)},
	{"replay", (*trial).replay},
	{"simulate", (*trial).simulate},
}

// A caller reaches a service through one interface. player is on whose behalf it acts, if on anyone's.
type caller struct {
	send func(player, queue string, body codec.Body) (codec.Reply, error)
	// wait returns a ticket's match once it has one.
	wait func(player, queue string) (*codec.Match, error)
}

func decodeReply(body codec.Body, data []byte) (codec.Reply, error) {
	var reply codec.Reply
	switch body.(type) {
	case *codec.Backfill:
		reply = new(codec.Game)
	case *codec.Inspect:
		reply = new(codec.Listing)
	default:
		reply = new(codec.TicketState)
	}
	return reply, codec.Unmarshal(data, reply)
}

func overNATS(format codec.Format) func(*site) caller {
	return func(s *site) caller {
		nc := s.muster.Connect()
		return caller{send: func(_, queue string, body codec.Body) (codec.Reply, error) {
			msg, err := nc.Request(codec.DefaultPrefix.Request(queue, body.Op()), must(format.Append(nil, body)), rig.Patience)
			if err != nil {
				return nil, err
			}
			if msg.Header.Get(codec.ErrorCodeHeader) != "" {
				return nil, fmt.Errorf("refused: %q", msg.Data)
			}
			return decodeReply(body, msg.Data)
		}}
	}
}

func overClient(s *site) caller {
	c := s.muster.NewClient(client.Options{})
	return caller{
		send: func(_, queue string, body codec.Body) (codec.Reply, error) { return c.Do(s.Context(), queue, body) },
		wait: func(player, queue string) (*codec.Match, error) { return c.Wait(s.Context(), queue, player) },
	}
}

func overHTTP(s *site) caller {
	handler := web.New(web.Options{})
	handler.Attach(s.muster.NewClient(client.Options{}), s.muster.Service)
	return s.listen(handler, handler.Close, nil)
}

// overPlayersListener has each token vouch for the whole ticket, so a join adds nothing to it.
func overPlayersListener(s *site) caller {
	tokens := map[string]string{}
	for _, join := range s.joins {
		tokens[join.Ticket] = must(playertoken.Sign(playertoken.Claims{Player: join.Ticket, Expires: time.Now().Add(time.Hour), Ticket: *join}, playerSecret))
	}
	handler := players.New(players.Options{Tokens: s.verifier, Client: s.muster.NewClient(client.Options{}), Service: s.muster.Service})
	return s.listen(handler, handler.Close, tokens)
}

func (s *site) listen(handler http.Handler, answerPolls func(), tokens map[string]string) caller {
	server := httptest.NewServer(handler)
	s.Cleanup(server.Close)
	s.Cleanup(answerPolls)
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = callersAtOnce
	post := func(player, queue string, body codec.Body, query string) (codec.Reply, error) {
		token, data := tokens[player], []byte(nil)
		if token == "" || body.Op() != codec.OpJoin {
			data = must(codec.JSON.Append(nil, body))
		}
		request := must(http.NewRequestWithContext(s.Context(), http.MethodPost, fmt.Sprint(server.URL, "/v1/queues/", queue, "/", body.Op(), query), bytes.NewReader(data)))
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := server.Client().Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		data, err = io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			return nil, cmp.Or(err, fmt.Errorf("refused: %s", data))
		}
		return decodeReply(body, data)
	}
	return caller{
		send: func(player, queue string, body codec.Body) (codec.Reply, error) { return post(player, queue, body, "") },
		wait: func(player, queue string) (*codec.Match, error) {
			reply, err := post(player, queue, &codec.Status{Ticket: player}, "?wait=60s&seen=queued")
			if err != nil {
				return nil, err
			}
			return reply.(*codec.TicketState).Match, nil
		},
	}
}

func (t *trial) useLibrary() {
	queue := must(matcher.New(t.config(config.Open, "").Queues[t.queues[0]].Rules))
	var tickets []matcher.Ticket
	for _, join := range t.joins {
		tickets = append(tickets, libraryTicket(join))
	}
	t.measure(func() {
		for _, ticket := range tickets {
			must(queue.Join(ticket, 0))
		}
		for now := gathering; now < 2*gathering && len(tickets)-queue.Len() < t.enough(); now += 100 * time.Millisecond {
			queue.Tick(now)
		}
	})
	t.mustHaveSeated(len(tickets) - queue.Len())
}

func libraryTicket(join *codec.Join) matcher.Ticket {
	ticket := matcher.Ticket{
		ID: join.Ticket, Attributes: join.Attributes, Avoid: join.Avoid, NoFill: join.NoFill(), HeadStart: time.Duration(join.HeadStartMS) * time.Millisecond,
	}
	for _, p := range join.Players {
		ticket.Players = append(ticket.Players, matcher.Player{ID: p.ID, Rating: *p.Rating, Attributes: p.Attributes})
	}
	for _, r := range join.Require {
		requirement := matcher.Requirement{Condition: matcher.Condition{Attribute: r.Attribute, NotIn: r.NotIn, Min: r.Min}}
		if r.Of == codec.OfOpponents {
			requirement.Of = matcher.OfOpponents
		}
		ticket.Require = append(ticket.Require, requirement)
	}
	return ticket
}

// trace spreads the joins evenly over a minute.
func (t *trial) trace() io.Reader {
	var lines []byte
	for n, join := range t.joins {
		lines = must(codec.AppendTraceLine(lines, int64(n*60_000/len(t.joins)), codec.Request{Queue: t.queueOf(n), Body: join}))
	}
	return bytes.NewReader(lines)
}

// expiryCounter counts the ticket.expired events of a replay, but for any that is split between two writes.
type expiryCounter int

func (c *expiryCounter) Write(events []byte) (int, error) {
	*c += expiryCounter(bytes.Count(events, []byte(codec.TicketExpired)))
	return len(events), nil
}

// replay goes on until no ticket waits, so all that were not refused and did not expire were seated.
func (t *trial) replay() {
	cfg, trace := t.config(config.Open, ""), t.trace()
	var expired expiryCounter
	t.measure(func() {
		if warnings := must(simulate.Replay(t.Context(), cfg, "trace", trace, &expired)); warnings != nil {
			t.Fatal(warnings)
		}
	})
	t.mustHaveSeated(len(t.joins) - int(expired))
}

func (t *trial) simulate() {
	cfg, trace := t.config(config.Open, ""), t.trace()
	var report *simulate.Report
	t.measure(func() {
		report = must(simulate.Run(t.Context(), simulate.Experiment{Config: cfg, Queue: t.queues[0], Source: must(simulate.ReadTrace("trace", trace))}))
	})
	// The run ends with the trace, so the last to join still wait.
	if figures := report.Overall; figures.Matched < 0.5 {
		t.Fatalf("too few were matched: %+v", figures)
	}
}
