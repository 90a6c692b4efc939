package codec

// Each function here lists the same fields as its struct's tags do, once for both directions.

// message reports whether the short cut knows a message's type.
func (q *quick) message(message any) (known bool) {
	switch m := message.(type) {
	case *Join:
		q.join(m)
	case *Leave, *Status, *Remove, *Accept, *Decline:
		q.target(targetOf(m.(Body)))
	case *Batch:
		q.batch(m)
	case *BatchReply:
		q.batchReply(m)
	case *TicketState:
		q.ticketState(m)
	case *Match:
		q.match(m)
	case *MatchEvent:
		q.matchEvent(m)
	case *TicketEvent:
		q.ticketEvent(m)
	case *Listing:
		q.listing(m)
	default:
		return false
	}
	return true
}

func (q *quick) join(j *Join) {
	for o := new(object); q.next(o); {
		if q.field(o, "ticket", j.Ticket != "") {
			q.text(&j.Ticket)
		}
		if q.field(o, "players", always) {
			for i := range items(q, &j.Players, &q.players) {
				q.player(&j.Players[i])
			}
		}
		if q.field(o, "attributes", len(j.Attributes) > 0) {
			q.byLibrary(&j.Attributes)
		}
		if q.field(o, "avoid", len(j.Avoid) > 0) {
			q.texts(&j.Avoid)
		}
		if q.field(o, "notify", j.Notify) {
			q.flag(&j.Notify)
		}
		if q.field(o, "replaces", j.Replaces != "") {
			q.text(&j.Replaces)
		}
		if q.field(o, "again", j.Again) {
			q.flag(&j.Again)
		}
	}
}

func (q *quick) player(p *Player) {
	for o := new(object); q.next(o); {
		if q.field(o, "id", always) {
			q.text(&p.ID)
		}
		if q.field(o, "rating", p.Rating != nil) {
			q.number(&p.Rating)
		}
		if q.field(o, "tier", p.Tier != nil) {
			q.whole(&p.Tier)
		}
		if q.field(o, "roles", len(p.Roles) > 0) {
			q.texts(&p.Roles)
		}
		if q.field(o, "latency_ms", len(p.LatencyMS) > 0) {
			q.byLibrary(&p.LatencyMS)
		}
		if q.field(o, "data", p.Data != "") {
			q.text(&p.Data)
		}
	}
}

func (q *quick) target(t *Target) {
	for o := new(object); q.next(o); {
		if q.field(o, "ticket", t.Ticket != "") {
			q.text(&t.Ticket)
		}
		if q.field(o, "player", t.Player != "") {
			q.text(&t.Player)
		}
		if q.field(o, "match", t.Match != "") {
			q.text(&t.Match)
		}
	}
}

func (q *quick) batch(b *Batch) {
	for o := new(object); q.next(o); {
		if q.field(o, "requests", always) {
			for i := range items(q, &b.Requests, &q.batchItems) {
				q.batchItem(&b.Requests[i])
			}
		}
	}
}

func (q *quick) batchItem(item *BatchItem) {
	for o := new(object); q.next(o); {
		if q.field(o, "join", item.Join != nil) {
			q.join(optional(q, &item.Join, &q.joins))
		}
		if q.field(o, "leave", item.Leave != nil) {
			q.target((*Target)(optional(q, &item.Leave, &q.leaves)))
		}
	}
}

func (q *quick) batchReply(b *BatchReply) {
	for o := new(object); q.next(o); {
		if q.field(o, "replies", always) {
			for i := range items(q, &b.Replies, &q.results) {
				q.batchResult(&b.Replies[i])
			}
		}
	}
}

func (q *quick) batchResult(r *BatchResult) {
	for o := new(object); q.next(o); {
		if q.field(o, "result", r.Result != nil) {
			q.ticketState(optional(q, &r.Result, &q.states))
		}
		if q.field(o, "error", r.Error != nil) {
			q.byLibrary(&r.Error)
		}
	}
}

func (q *quick) ticketState(s *TicketState) {
	for o := new(object); q.next(o); {
		if q.field(o, "ticket", always) {
			q.text(&s.Ticket)
		}
		if q.field(o, "queue", always) {
			q.text(&s.Queue)
		}
		if q.field(o, "state", always) {
			q.text((*string)(&s.State))
		}
		if q.field(o, "waited_ms", always) {
			q.integer(&s.WaitedMS)
		}
		if q.field(o, "eta_ms", s.ETAMS != nil) {
			q.integer(optional(q, &s.ETAMS, &q.integers))
		}
		if q.field(o, "ttl_ms", s.TTLMS != 0) {
			q.integer(&s.TTLMS)
		}
		if q.field(o, "waiting_on", s.WaitingOn != nil) {
			q.obstacle(optional(q, &s.WaitingOn, &q.obstacles))
		}
		if q.field(o, "reason", s.Reason != "") {
			q.text(&s.Reason)
		}
		if q.field(o, "match", s.Match != nil) {
			q.match(optional(q, &s.Match, &q.matches))
		}
	}
}

func (q *quick) obstacle(b *Obstacle) {
	for o := new(object); q.next(o); {
		if q.field(o, "code", always) {
			q.text(&b.Code)
		}
		if q.field(o, "message", always) {
			q.text(&b.Message)
		}
	}
}

func (q *quick) listing(l *Listing) {
	for o := new(object); q.next(o); {
		if q.field(o, "at_ms", always) {
			q.integer(&l.AtMS)
		}
		if q.field(o, "stats", always) {
			q.byLibrary(&l.Counts)
		}
		if q.field(o, "bands", always) {
			q.byLibrary(&l.Bands)
		}
		if q.field(o, "waiting", always) {
			for i := range items(q, &l.Waiting, &q.seats) {
				q.seat(&l.Waiting[i])
			}
		}
		if q.field(o, "matches", always) {
			for i := range items(q, &l.Matches, &q.matchEvents) {
				q.matchEvent(&l.Matches[i])
			}
		}
	}
}

func (q *quick) ticketEvent(e *TicketEvent) {
	for o := new(object); q.next(o); {
		if q.field(o, "event", always) {
			q.text((*string)(&e.Event))
		}
		if q.field(o, "at_ms", always) {
			q.integer(&e.AtMS)
		}
		if q.field(o, "queue", always) {
			q.text(&e.Queue)
		}
		if q.field(o, "ticket", e.Ticket != "") {
			q.text(&e.Ticket)
		}
		if q.field(o, "players", e.Players != nil) {
			q.texts((*[]string)(&e.Players))
		}
		if q.field(o, "reason", e.Reason != "") {
			q.text(&e.Reason)
		}
		if q.field(o, "eta_ms", e.ETAMS != nil) {
			q.integer(optional(q, &e.ETAMS, &q.integers))
		}
		if q.field(o, "error", e.Error != nil) {
			q.byLibrary(&e.Error)
		}
		if q.field(o, "op", e.Op != "") {
			q.text((*string)(&e.Op))
		}
		if q.field(o, "status", e.Status != nil) {
			q.ticketState(optional(q, &e.Status, &q.states))
		}
		if q.field(o, "match", e.Match != nil) {
			q.match(optional(q, &e.Match, &q.matches))
		}
		if q.field(o, "removed", e.Removed != nil) {
			q.byLibrary(&e.Removed)
		}
		if q.field(o, "stats", e.Stats != nil) {
			q.byLibrary(&e.Stats)
		}
		if q.field(o, "game", e.Game != nil) {
			q.byLibrary(&e.Game)
		}
	}
}

func (q *quick) matchEvent(e *MatchEvent) {
	for o := new(object); q.next(o); {
		if q.field(o, "event", always) {
			q.text((*string)(&e.Event))
		}
		if q.field(o, "at_ms", always) {
			q.integer(&e.AtMS)
		}
		q.matchFields(o, &e.Match)
	}
}

func (q *quick) match(m *Match) {
	for o := new(object); q.next(o); {
		q.matchFields(o, m)
	}
}

func (q *quick) matchFields(o *object, m *Match) {
	if q.field(o, "match", always) {
		q.text(&m.ID)
	}
	if q.field(o, "queue", always) {
		q.text(&m.Queue)
	}
	if q.field(o, "state", always) {
		q.text((*string)(&m.State))
	}
	if q.field(o, "teams", len(m.Teams) > 0) {
		for i := range items(q, &m.Teams, &q.teams) {
			q.team(&m.Teams[i])
		}
	}
	if q.field(o, "region", m.Region != "") {
		q.text(&m.Region)
	}
	if q.field(o, "attributes", len(m.Attributes) > 0) {
		q.byLibrary(&m.Attributes)
	}
	if q.field(o, "forced", m.Forced) {
		q.flag(&m.Forced)
	}
	if q.field(o, "connection", m.Connection != "") {
		q.text(&m.Connection)
	}
	if q.field(o, "game", m.Game != "") {
		q.text(&m.Game)
	}
	if q.field(o, "deadline_ms", m.DeadlineMS != 0) {
		q.integer(&m.DeadlineMS)
	}
	if q.field(o, "accepted", m.Accepted != nil) {
		q.texts((*[]string)(&m.Accepted))
	}
	if q.field(o, "reason", m.Reason != "") {
		q.text(&m.Reason)
	}
	if q.field(o, "declined", m.Declined != nil) {
		q.texts((*[]string)(&m.Declined))
	}
	if q.field(o, "silent", m.Silent != nil) {
		q.texts((*[]string)(&m.Silent))
	}
	if q.field(o, "requeued", m.Requeued != nil) {
		q.texts((*[]string)(&m.Requeued))
	}
	if q.field(o, "dropped", m.Dropped != nil) {
		q.texts((*[]string)(&m.Dropped))
	}
}

func (q *quick) team(t *Team) {
	for o := new(object); q.next(o); {
		if q.field(o, "rating", t.Rating != nil) {
			q.number(&t.Rating)
		}
		if q.field(o, "win_chance", t.WinChance != nil) {
			q.number(&t.WinChance)
		}
		if q.field(o, "players", always) {
			for i := range items(q, &t.Players, &q.seats) {
				q.seat(&t.Players[i])
			}
		}
	}
}

func (q *quick) seat(s *Seat) {
	for o := new(object); q.next(o); {
		if q.field(o, "id", always) {
			q.text(&s.ID)
		}
		if q.field(o, "ticket", always) {
			q.text(&s.Ticket)
		}
		if q.field(o, "rating", s.Rating != nil) {
			q.number(&s.Rating)
		}
		if q.field(o, "tier", s.Tier != nil) {
			q.whole(&s.Tier)
		}
		if q.field(o, "role", s.Role != "") {
			q.text(&s.Role)
		}
		if q.field(o, "waited_ms", always) {
			q.integer(&s.WaitedMS)
		}
		if q.field(o, "data", s.Data != "") {
			q.text(&s.Data)
		}
		if q.field(o, "released", s.Released) {
			q.flag(&s.Released)
		}
	}
}
