package longpoll

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/codec"
)

// maxWait is the longest that a reply is held.
const maxWait = time.Minute

// terms say how long to hold a reply, and what its caller knows already.
type terms struct {
	until time.Time
	seen  codec.State
	// match is the match that was seen. Without it, a second ready check would pass for the first.
	match string
}

// IsAsked reports whether a request has the parameter wait.
func IsAsked(r *http.Request) bool {
	return strings.Contains(r.URL.RawQuery, "wait") && r.URL.Query().Has("wait")
}

var states = []codec.State{codec.Queued, codec.Proposed, codec.Matched, codec.Left, codec.Expired}

func parseTerms(query url.Values) (terms, error) {
	written := query.Get("wait")
	if _, err := strconv.ParseFloat(written, 64); err == nil {
		written += "s"
	}
	wait, err := time.ParseDuration(written)
	if err != nil || wait < 0 {
		return terms{}, codec.Errorf(codec.Invalid, "wait: must be a time such as 25s, not %.40q", query.Get("wait"))
	}
	seen := cmp.Or(codec.State(query.Get("seen")), codec.Queued)
	if !slices.Contains(states, seen) {
		return terms{}, codec.Errorf(codec.Invalid, "seen: must be one of %v, not %.40q", states, seen)
	}
	return terms{until: time.Now().Add(min(wait, maxWait)), seen: seen, match: query.Get("match")}, nil
}

// progress is the part of a reply or an event that can end a wait.
type progress struct {
	state                     codec.State
	ticket, match, connection string
}

// progressOfMatch gives a dissolved match no state, which differs from whatever was seen.
func progressOfMatch(m *codec.Match) progress {
	p := progress{match: m.ID, connection: m.Connection}
	switch m.State {
	case codec.StateProposed:
		p.state = codec.Proposed
	case codec.StateFormed:
		p.state = codec.Matched
	}
	return p
}

// progressOf also returns the ticket's ticket_ttl, if it has one.
func progressOf(reply codec.Reply) (p progress, ttl time.Duration) {
	switch reply := reply.(type) {
	case *codec.Match:
		p = progressOfMatch(reply)
	case *codec.TicketState:
		if reply.Match != nil {
			p = progressOfMatch(reply.Match)
		}
		p.ticket, p.state, ttl = reply.Ticket, reply.State, time.Duration(reply.TTLMS)*time.Millisecond
	}
	return p, ttl
}

func (t terms) isNews(p progress) bool {
	return p.state != t.seen || p.match != "" && t.match != "" && p.match != t.match || p.state == codec.Matched && p.connection != ""
}
