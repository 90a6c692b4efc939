package matcher

// fetcher gives reads that only fill the cache a use, so that they are not compiled away.
type fetcher struct{ fetched int }

// fetch brings entries into the cache. In a tight loop the processor waits for many reads at once.
func (f *fetcher) fetch(entries []*entry) {
	sum := 0
	for _, e := range entries {
		sum += int(e.place.Joined) + int(e.turn) + len(e.player)
	}
	for _, e := range entries {
		if p := e.party; p != nil {
			sum += len(p.players) + len(p.offers) + len(p.avoid) + int(p.nextOpening)
		}
	}
	for _, e := range entries {
		if p := e.party; p != nil {
			sum += len(p.players[0].ID) + len(p.players[len(p.players)-1].Roles) + oneIf(len(p.wishes) > 0 && p.wishes[0] == nil)
		}
	}
	f.fetched = sum
}
