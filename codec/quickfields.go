package codec

// These list the same fields as the structs' tags do.

func (j *Join) list(q *quick) {
	textField(q, "ticket", &j.Ticket, ifSet)
	listField(q, "players", &j.Players, always, part[Player])
	libraryField(q, "attributes", &j.Attributes, len(j.Attributes) > 0)
	listField(q, "avoid", &j.Avoid, len(j.Avoid) > 0, text[string])
	flagField(q, "notify", &j.Notify)
	textField(q, "replaces", &j.Replaces, ifSet)
	flagField(q, "again", &j.Again)
}

func (p *Player) list(q *quick) {
	textField(q, "id", &p.ID, always)
	optionalField(q, "rating", &p.Rating, number)
	optionalField(q, "tier", &p.Tier, whole)
	listField(q, "roles", &p.Roles, len(p.Roles) > 0, text[string])
	libraryField(q, "latency_ms", &p.LatencyMS, len(p.LatencyMS) > 0)
	textField(q, "data", &p.Data, ifSet)
}

func (l *Leave) list(q *quick) {
	textField(q, "ticket", &l.Ticket, ifSet)
	textField(q, "player", &l.Player, ifSet)
	textField(q, "match", &l.Match, ifSet)
}

func (s *Status) list(q *quick) { (*Leave)(s).list(q) }

func (b *Batch) list(q *quick) { listField(q, "requests", &b.Requests, always, part[BatchItem]) }

func (item *BatchItem) list(q *quick) {
	optionalField(q, "join", &item.Join, part[Join])
	optionalField(q, "leave", &item.Leave, part[Leave])
}

func (b *BatchReply) list(q *quick) { listField(q, "replies", &b.Replies, always, part[BatchResult]) }

func (r *BatchResult) list(q *quick) {
	optionalField(q, "result", &r.Result, part[TicketState])
	libraryField(q, "error", &r.Error, r.Error != nil)
}

func (s *TicketState) list(q *quick) {
	textField(q, "ticket", &s.Ticket, always)
	textField(q, "queue", &s.Queue, always)
	textField(q, "state", &s.State, always)
	integerField(q, "waited_ms", &s.WaitedMS, always)
	optionalField(q, "eta_ms", &s.ETAMS, integer)
	integerField(q, "ttl_ms", &s.TTLMS, ifSet)
	libraryField(q, "waiting_on", &s.WaitingOn, s.WaitingOn != nil)
	textField(q, "reason", &s.Reason, ifSet)
	optionalField(q, "match", &s.Match, part[Match])
}

func (e *MatchEvent) list(q *quick) {
	textField(q, "event", &e.Event, always)
	integerField(q, "at_ms", &e.AtMS, always)
	e.Match.list(q)
}

func (m *Match) list(q *quick) {
	textField(q, "match", &m.ID, always)
	textField(q, "queue", &m.Queue, always)
	textField(q, "state", &m.State, always)
	listField(q, "teams", &m.Teams, len(m.Teams) > 0, part[Team])
	textField(q, "region", &m.Region, ifSet)
	libraryField(q, "attributes", &m.Attributes, len(m.Attributes) > 0)
	flagField(q, "forced", &m.Forced)
	textField(q, "connection", &m.Connection, ifSet)
	textField(q, "game", &m.Game, ifSet)
	integerField(q, "deadline_ms", &m.DeadlineMS, ifSet)
	listField(q, "accepted", &m.Accepted, m.Accepted != nil, text[string])
	textField(q, "reason", &m.Reason, ifSet)
	listField(q, "declined", &m.Declined, m.Declined != nil, text[string])
	listField(q, "silent", &m.Silent, m.Silent != nil, text[string])
	listField(q, "requeued", &m.Requeued, m.Requeued != nil, text[string])
	listField(q, "dropped", &m.Dropped, m.Dropped != nil, text[string])
}

func (t *Team) list(q *quick) {
	optionalField(q, "rating", &t.Rating, number)
	optionalField(q, "win_chance", &t.WinChance, number)
	listField(q, "players", &t.Players, always, part[Seat])
}

func (s *Seat) list(q *quick) {
	textField(q, "id", &s.ID, always)
	textField(q, "ticket", &s.Ticket, always)
	optionalField(q, "rating", &s.Rating, number)
	optionalField(q, "tier", &s.Tier, whole)
	textField(q, "role", &s.Role, ifSet)
	integerField(q, "waited_ms", &s.WaitedMS, always)
	textField(q, "data", &s.Data, ifSet)
	flagField(q, "released", &s.Released)
}
