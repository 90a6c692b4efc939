package rule

import (
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// mostPairs bounds the pairs whose answers are remembered.
const mostPairs = 1 << 17

// scriptPairs is the rule that the script lets every two tickets of a match meet. The script says from
// what wait, and is shown neither waits nor teams, so one answer serves for as long as both tickets wait.
type scriptPairs struct {
	base
	script *script
	pairs  model.PairScript
	// waits holds the answers by a hash of the two tickets.
	waits map[model.Hash]time.Duration
	a, b  model.Group
}

func addScriptPairs(j *Judge, s *script) error {
	pairs, ok := j.Config.Script.(model.PairScript)
	if !ok {
		return model.Errorf("script", "defines Compatible, but has no such method")
	}
	j.add(&scriptPairs{script: s, pairs: pairs, waits: map[model.Hash]time.Duration{}}, Traits{Obstacle: scriptRefuses})
	return nil
}

func (r *scriptPairs) Add(l *model.Lineup) (v Verdict) {
	if l.InRoster || r.script.meter.Muted {
		return v
	}
	for i := range len(l.Picks) - 1 {
		v.Wait = max(v.Wait, r.waitOf(l, l.Picks[i].Entry, l.Top().Entry))
		if v.Wait == model.Never {
			return never
		}
	}
	return v
}

func (r *scriptPairs) waitOf(l *model.Lineup, a, b *model.Entry) time.Duration {
	if b.Party.Serial < a.Party.Serial {
		a, b = b, a
	}
	pair := model.Hash(0).With(a.Party.Serial).With(b.Party.Serial)
	l.Steps++
	if wait, known := r.waits[pair]; known {
		return wait
	}
	answer, ok := r.script.ask(l, r.script.question(l, askPair).With(uint64(pair)), func() (float64, error) {
		wait, err := r.pairs.Compatible(showTicket(&r.a, a), showTicket(&r.b, b))
		return float64(wait), err
	})
	if !ok { // a call that has failed, or was not made, may succeed later
		return model.Never
	}
	if len(r.waits) >= mostPairs {
		clear(r.waits)
	}
	r.waits[pair] = model.Never
	if answer < float64(model.Never) {
		r.waits[pair] = time.Duration(answer)
	}
	return r.waits[pair]
}

func showTicket(g *model.Group, e *model.Entry) *model.Group {
	*g = model.Group{Members: g.Members[:0], Rating: e.Rating}
	for _, player := range e.Party.Players {
		g.Members = append(g.Members, model.Member{Player: player, Ticket: e.ID, Require: e.Party.Require, NoFill: e.NoFill})
	}
	g.Attributes = commonAttributes(g.Members)
	return g
}
