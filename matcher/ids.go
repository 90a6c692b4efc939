package matcher

import "fmt"

// This file finds waiting tickets by their ids and their players'.

// waiting returns the ticket with an id, or nil.
func (m *Matcher) waiting(ticket string) *entry {
	m.claimVouched()
	return m.tickets.get(ticket)
}

// ticketOf returns the ticket on which a player waits, or nil.
func (m *Matcher) ticketOf(player string) *entry {
	m.claimVouched()
	return m.players.get(player)
}

// claimVouched claims the ids of the vouched tickets that still wait.
func (m *Matcher) claimVouched() {
	for _, e := range m.vouched {
		if !e.gone && !e.claimed {
			_ = m.claimIDs(e, m.warmIDs(e)) // The caller has promised that they are free.
		}
	}
	m.vouched = emptied(m.vouched)
}

// idHashes are those of a ticket's id and its first player's.
type idHashes struct{ ticket, player uint32 }

func (m *Matcher) warmIDs(e *entry) idHashes {
	hashes := idHashes{m.tickets.hash(e.id), m.players.hash(e.player)}
	m.tickets.warm(hashes.ticket)
	m.players.warm(hashes.player)
	return hashes
}

// claimIDs files a ticket under all its ids, or under none if one is taken.
func (m *Matcher) claimIDs(e *entry, hashes idHashes) error {
	if m.tickets.claim(e.id, hashes.ticket, e) != nil {
		return fieldError("ticket", "%q already waits", e.id)
	}
	for i := range e.size() {
		if i > 0 {
			hashes.player = m.players.hash(e.playerID(i))
		}
		if other := m.players.claim(e.playerID(i), hashes.player, e); other != nil {
			m.releaseFirstIDs(e, i)
			return fieldError(fmt.Sprintf("players[%d].id", i), "%q already waits on ticket %q", e.playerID(i), other.id)
		}
	}
	e.claimed = true
	return nil
}

func (m *Matcher) releaseIDs(e *entry) {
	if e.claimed {
		m.releaseFirstIDs(e, e.size())
	}
}

func (m *Matcher) releaseFirstIDs(e *entry, players int) {
	m.tickets.release(e.id, e)
	for i := range players {
		m.players.release(e.playerID(i), e)
	}
}

// settleIDs ends a tick: it releases the ids of the tickets that were matched, and claims those of the rest.
func (m *Matcher) settleIDs() {
	// Releasing an id takes about as long as clearing this many slots, or half as long as claiming it.
	const slotsPerRelease, releasesPerClaim = 32, 2
	seated := m.pass.seated
	if len(seated) > releasesPerClaim*m.Len()+len(m.players.hashes)/slotsPerRelease {
		m.tickets.clear()
		m.players.clear()
		for r := range m.everyone.up(position{}) {
			_ = m.claimIDs(r.entry, m.warmIDs(r.entry)) // No two tickets share an id.
		}
	} else {
		for _, e := range seated {
			m.releaseIDs(e)
		}
	}
	m.pass.seated = emptied(seated)
	m.claimVouched()
}
