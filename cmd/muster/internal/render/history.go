package render

import (
	"fmt"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/cause"
)

// Past prints a stored event with its date. In text, a line follows on the wait of
// the player, if one is named, or of an ended ticket.
func (p Printer) Past(event codec.Event, player string) error {
	return p.print(event, func() string {
		var atMS int64
		wait, heading := "", event
		switch event := event.(type) {
		case *codec.MatchEvent:
			atMS, wait = event.AtMS, playersWait(event.Teams, player)
		case *codec.TicketEvent:
			withoutWait := *event
			withoutWait.WaitedMS = nil
			atMS, wait, heading = event.AtMS, ticketsWait(event), &withoutWait
		}
		line := time.UnixMilli(atMS).Format(time.DateOnly) + " " + describeEvent(heading)
		if wait != "" {
			line += "\n    " + wait
		}
		return line
	})
}

func playersWait(teams []codec.Team, player string) string {
	for _, team := range teams {
		for _, seat := range team.Players {
			if seat.ID == player {
				return rated(seat.ID, seat.Rating) + " " + explainWait(seat.WaitedMS, seat.WaitedOn)
			}
		}
	}
	return ""
}

// ticketsWait is empty for an event of an earlier release, which has no wait.
func ticketsWait(event *codec.TicketEvent) string {
	if event.WaitedMS == nil {
		return ""
	}
	var players phrases
	for i, id := range event.Players {
		var rating *float64
		if i < len(event.Ratings) {
			rating = event.Ratings[i]
		}
		players = append(players, rated(id, rating))
	}
	return players.String() + " " + explainWait(*event.WaitedMS, event.WaitedOn)
}

func rated(player string, rating *float64) string {
	if rating == nil {
		return word(player)
	}
	return fmt.Sprintf("%s (%s)", word(player), number(*rating))
}

func explainWait(waitedMS int64, waitedOn codec.WaitedOn) string {
	var causes phrases
	for _, spent := range waitedOn.LongestFirst() {
		causes.add(spent.MS >= shortestShownMS, "%s on %s", duration(spent.MS), cause.InWords(spent.Code))
	}
	if len(causes) == 0 {
		return "waited " + duration(waitedMS)
	}
	return fmt.Sprintf("waited %s: %s", duration(waitedMS), causes)
}
