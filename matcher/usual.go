package matcher

// usualTickets is about how many of the latest tickets tell what is usual.
const usualTickets = 512

// usual is what a queue's tickets have lately been like.
type usual struct {
	rating float64
	// scatter is the mean sum of squares of a ticket's ratings about their own mean, and size its mean number of players.
	scatter, size float64
	tickets       float64
}

func (u *usual) add(e *entry) {
	u.tickets = lesser(u.tickets+1, usualTickets)
	share := 1 / u.tickets
	u.rating += share * (e.rating - u.rating)
	u.scatter += share * (e.scatter() - u.scatter)
	u.size += share * (float64(e.size()) - u.size)
}

// partyVariance is the variance that a match's ratings have from within its parties, however close its tickets.
func (u *usual) partyVariance() float64 { return u.scatter / greater(u.size, 1) }

func (e *entry) scatter() (squares float64) {
	if e.size() == 1 {
		return 0
	}
	mean := e.party.sum / float64(e.size())
	for i := range e.party.players {
		offset := e.party.players[i].Rating - mean
		squares += offset * offset
	}
	return squares
}
