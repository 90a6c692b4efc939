package state

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

// duty is what a leader needs to serve a queue. All of it can be built again from the state and the config.
type duty struct {
	config.Queue
	needs   needs
	matcher *matcher.Matcher

	nextTick, nextETA int64
	bands             []codec.Band
	// notifyCursor is where in queue.live the next round of ETA notices starts.
	notifyCursor int
	// gameTimers holds the time of each open game's earliest timer.
	gameTimers map[string]int64
}

// needs says which of a player's optional fields the rules read.
type needs struct{ rating, tier bool }

func needsOf(rules matcher.Rules) needs {
	return needs{rating: limits(rules.RatingGap) || limits(rules.TeamGap), tier: limits(rules.TierGap)}
}

func limits(curve matcher.Curve) bool {
	return slices.ContainsFunc(curve, func(p matcher.Point) bool { return !math.IsInf(p.Limit, 1) })
}

// lacking names the first field that the rules read and a player does not have.
func (n needs) lacking(hasRating, hasTier bool) string {
	switch {
	case n.rating && !hasRating:
		return "rating"
	case n.tier && !hasTier:
		return "tier"
	}
	return ""
}

func (n needs) metBy(c card) bool {
	for p := c.members(); p.next(); {
		if n.lacking(p.has(withRating), p.has(withTier)) != "" {
			return false
		}
	}
	return true
}

func (n needs) check(players []codec.Player) *codec.Error {
	for i := range players {
		if field := n.lacking(players[i].Rating != nil, players[i].Tier != nil); field != "" {
			return missing(fmt.Sprintf("players[%d].%s", i, field))
		}
	}
	return nil
}

func missing(field string) *codec.Error {
	return codec.Errorf(codec.Invalid, "%s: is missing, and this queue's rules need it", field)
}

// Configure puts a valid config in force. Tickets keep their places, but those that it could
// never seat expire, as do all the tickets of a queue that it does not have.
func (l *Leader) Configure(cfg *config.Config, now int64) {
	l.Settle(math.MaxInt)
	l.advance(now)
	l.config = cfg
	for name := range cfg.Queues {
		l.shard.queue(name)
	}
	l.ordered = byKey(l.shard.queues)
	for _, q := range l.ordered {
		switch rules, served := cfg.Queues[q.name]; {
		case !served:
			l.abandon(q)
		case q.duty == nil:
			l.serve(q, rules)
		default:
			l.changeRules(q, rules)
		}
	}
	l.planTick()
}

func (l *Leader) serve(q *queue, rules config.Queue) {
	m, err := matcher.New(rules.Rules)
	mustBeValid(q, err)
	q.duty = &duty{Queue: rules, needs: needsOf(rules.Rules), matcher: m, gameTimers: map[string]int64{}}
	q.duty.nextTick = q.duty.tickAfter(l.now - 1)
	for _, t := range q.inOrder() {
		if t.state == codec.Queued {
			l.enter(t)
		}
		l.keepAlive(t)
	}
	l.offerGames(q)
}

func (l *Leader) changeRules(q *queue, rules config.Queue) {
	d := q.duty
	dropped, err := d.matcher.SetRules(rules.Rules, l.clock())
	mustBeValid(q, err)
	oldNeeds, oldTTL := d.needs, d.TicketTTL
	d.Queue, d.needs = rules, needsOf(rules.Rules)
	d.nextTick = min(d.nextTick, d.tickAfter(l.now))
	for _, id := range dropped {
		l.end(l.shard.ticket(id), codec.Expired, codec.ReasonConfigChanged)
	}
	if d.needs != oldNeeds || d.TicketTTL != oldTTL {
		for _, t := range q.inOrder() {
			if t.state == codec.Queued && !d.needs.metBy(t.card) {
				l.withdraw(t, codec.Expired, codec.ReasonConfigChanged, "")
			}
			l.keepAlive(t)
		}
	}
	l.offerGames(q)
}

func mustBeValid(q *queue, err error) {
	if err != nil {
		panic(fmt.Sprintf("state: the config of queue %s was not checked: %v", q.name, err))
	}
}

// abandon ends all that waits in a queue without rules. What is retained still answers.
func (l *Leader) abandon(q *queue) {
	q.duty = nil
	for _, m := range byKey(q.proposals) {
		l.dissolve(m, dissolvedMatch{reason: codec.ReasonConfigChanged}, 0, func(*ticket) fate {
			return fate{codec.Expired, codec.ReasonConfigChanged}
		})
	}
	for _, t := range q.inOrder() {
		l.end(t, codec.Expired, codec.ReasonConfigChanged)
	}
	for _, g := range q.openGames() {
		l.closeGame(*g, codec.GameExpired, codec.ReasonConfigChanged)
	}
}

// inOrder lists a queue's live tickets, earliest first.
func (q *queue) inOrder() []*ticket {
	tickets := slices.Clone(q.live)
	slices.SortFunc(tickets, byPlace)
	return tickets
}

func byPlace(a, b *ticket) int { return cmp.Compare(a.place, b.place) }
