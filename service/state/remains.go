package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// dissolvedMatch is what is kept of a match after it is dissolved. It never changes.
type dissolvedMatch struct {
	id    string
	queue *queue
	at    int64
	game  string

	reason                              string
	declined, silent, requeued, dropped codec.PlayerIDs
}

func (*dissolvedMatch) kind() kind { return kindSavedDissolved }

func (d *dissolvedMatch) code(c *coder.Coder, s *Shard) {
	coder.Text(c, &d.id)
	s.codeQueue(c, &d.queue)
	coder.Number(c, &d.at)
	coder.Text(c, &d.game)
	coder.Text(c, &d.reason)
	for _, players := range d.lists() {
		coder.Texts(c, players)
	}
}

// lists hold each of the match's players once.
func (d *dissolvedMatch) lists() []*codec.PlayerIDs {
	return []*codec.PlayerIDs{&d.declined, &d.silent, &d.requeued, &d.dropped}
}

func (d *dissolvedMatch) apply(s *Shard) {
	s.dissolved[d.id] = d
	s.retained++
	s.retain(d.queue, d, d.at)
}

// dissolved ends a match. An ended or a returned record for each of its tickets follows.
type dissolved struct {
	match   *match
	remains dissolvedMatch
}

func (*dissolved) kind() kind { return kindDissolved }

func (r *dissolved) code(c *coder.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	r.remains.code(c, s)
}

func (r *dissolved) apply(s *Shard) {
	m := r.match
	s.directory.table.remove(s.directory.matchCell(m))
	m.state, m.terms = codec.StateDissolved, terms{}
	delete(m.queue.proposals, m.id)
	r.remains.apply(s)
}

func (r *dissolved) event(*canvas) codec.Event {
	return &codec.MatchEvent{Event: codec.MatchDissolved, AtMS: r.remains.at, Match: r.remains.view()}
}
