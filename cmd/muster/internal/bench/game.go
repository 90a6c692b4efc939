package bench

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

// gameQueues are those of the live game.
const gameQueues = `
  ranked: &ranked
    teams: [5, 5]
    rating_gap: {0s: 100, 60s: 600}
    team_gap: {0s: 50, 60s: 200}
    latency_ms: {0s: 60, 30s: 120}
    rules:
      - {same: maps}
      - {gap: level, max: {0s: 20, 60s: 50}}
    target_wait: 2s
    accept_within: 2m
  casual:
    <<: *ranked
    teams: [4, 4]
`

const (
	statusInterval = 2 * time.Second
	// A party plays again once this many others have ended their games after it.
	restingParties = 10_000
	// One ticket in alsoShare waits in both queues, and one in leaverShare leaves.
	alsoShare, leaverShare = 3, 10
)

var (
	gameQueueNames = [2]string{"ranked", "casual"}
	gameRegions    = []string{"eu", "us-east", "us-west", "asia"}
	gameMaps       = []string{"harbor", "dunes", "citadel", "forest"}
	// partySizes is drawn from evenly.
	partySizes = []int{1, 1, 1, 1, 1, 1, 1, 2, 2, 3}
)

// game is the backend of a live game. It says which request comes next, given the events so far.
type game struct {
	random *rand.Rand
	// waiting holds the parties by the id of their live ticket.
	waiting map[string]*party
	resting []*party
	// answers are the requests that events have called for, and polls the status calls to come, soonest first.
	answers []codec.Request
	polls   []poll
	// parties and tickets count those made so far.
	parties, tickets int
}

type party struct {
	queue string
	join  codec.Join
}

type poll struct {
	at     time.Time
	ticket string
}

func newGame() *game {
	return &game{random: rand.New(rand.NewPCG(1, 2)), waiting: map[string]*party{}}
}

// next returns a request that is due or, if none is, a join. It is valid until the next call.
func (g *game) next(now time.Time) codec.Request {
	if len(g.answers) > 0 {
		answer := g.answers[0]
		g.answers = g.answers[1:]
		return answer
	}
	for len(g.polls) > 0 && !g.polls[0].at.After(now) {
		ticket := g.polls[0].ticket
		g.polls = g.polls[1:]
		if p := g.waiting[ticket]; p != nil {
			g.polls = append(g.polls, poll{now.Add(statusInterval), ticket})
			return codec.Request{Queue: p.queue, Body: &codec.Status{Ticket: ticket}}
		}
	}
	return g.join(now)
}

func (g *game) join(now time.Time) codec.Request {
	p := g.nextParty()
	g.tickets++
	ticket := "t" + strconv.Itoa(g.tickets)
	p.join.Ticket = ticket
	if g.tickets%leaverShare == 0 {
		g.answer(p.queue, &codec.Leave{Ticket: ticket})
		g.resting = append(g.resting, p)
	} else {
		g.waiting[ticket] = p
		g.polls = append(g.polls, poll{now.Add(statusInterval), ticket})
	}
	return codec.Request{Queue: p.queue, Body: &p.join}
}

func (g *game) nextParty() *party {
	if len(g.resting) <= restingParties {
		return g.newParty()
	}
	p := g.resting[0]
	g.resting = g.resting[1:]
	return p
}

func (g *game) newParty() *party {
	const meanRating, ratingSpread, partySpread, levels, nearMS, stepMS = 1500, 300, 30, 60, 20, 35
	g.parties++
	first, home, firstMap := g.random.IntN(2), g.random.IntN(len(gameRegions)), g.random.IntN(len(gameMaps)-1)
	p := &party{queue: gameQueueNames[first], join: codec.Join{
		Again: true, Attributes: codec.Attributes{"maps": gameMaps[firstMap:]},
	}}
	if g.parties%alsoShare == 0 {
		p.join.Also = []string{gameQueueNames[1-first]}
	}
	latencies := codec.Latencies{}
	for i, region := range gameRegions {
		latencies[region] = nearMS + stepMS*math.Abs(float64(i-home))
	}
	rating, level := meanRating+ratingSpread*g.random.NormFloat64(), g.random.IntN(levels)
	for i := range partySizes[g.random.IntN(len(partySizes))] {
		p.join.Players = append(p.join.Players, codec.Player{
			ID: "p" + strconv.Itoa(g.parties) + "-" + strconv.Itoa(i), Rating: new(math.Round(rating + partySpread*g.random.NormFloat64())),
			LatencyMS: latencies, Attributes: codec.Attributes{"level": {attribute.Number(float64(level + i))}},
		})
	}
	return p
}

func (g *game) answer(queue string, body codec.Body) {
	g.answers = append(g.answers, codec.Request{Queue: queue, Body: body})
}

// hear has the players accept a new proposal, and the allocator assign a match that has formed.
func (g *game) hear(event *codec.MatchEvent) {
	formed := event.Event == codec.MatchFormed
	if formed {
		g.answer(event.Queue, &codec.Assign{Match: event.ID, Connection: "game.example.com:7777"})
	} else if len(event.Accepted) > 0 {
		return
	}
	for _, team := range event.Teams {
		for _, seat := range team.Players {
			switch p := g.waiting[seat.Ticket]; {
			case p == nil:
			case formed:
				delete(g.waiting, seat.Ticket)
				g.resting = append(g.resting, p)
			default:
				g.answer(event.Queue, &codec.Accept{Match: event.ID, Player: seat.ID})
			}
		}
	}
}
