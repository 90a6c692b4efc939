package render

import (
	"fmt"
	"strings"

	"github.com/muster/muster/codec"
)

// namedPerTeam keeps a large room on one line.
const namedPerTeam = 5

func describeEvent(event codec.Event) string {
	var at int64
	var details phrases
	switch event := event.(type) {
	case *codec.MatchEvent:
		at, details = event.AtMS, phrases{event.ID}
		details.add(len(event.Teams) > 0, "%s", lineUp(event.Teams))
		details = append(details, matchFacts(&event.Match)...)
	case *codec.TicketEvent:
		at, details = event.AtMS, ticketFacts(event)
	case *codec.ETAEvent:
		at, details = event.AtMS, bandFacts(event.Bands)
	case *codec.BackfillEvent:
		at, details = event.AtMS, phrases{describeGame(&event.Game), "reason " + event.Reason}
	}
	name, queue := event.Topic()
	return oneLine(fmt.Sprintf("%s  %-16s %-8s %s", clock(at), name, queue, details))
}

func lineUp(teams []codec.Team) string {
	sides := make([]string, len(teams))
	for i, team := range teams {
		var side phrases
		for _, seat := range team.Players[:min(len(team.Players), namedPerTeam)] {
			side = append(side, word(seat.ID))
		}
		side.add(len(team.Players) > namedPerTeam, "%d more", len(team.Players)-namedPerTeam)
		side.add(team.OpenSeats > 0, "%d open", team.OpenSeats)
		sides[i] = "[" + side.String() + "]"
		if team.Name != "" {
			sides[i] = word(team.Name) + " " + sides[i]
		}
		if team.Rating != nil && len(team.Players) > 0 {
			sides[i] += " " + number(*team.Rating)
		}
	}
	return strings.Join(sides, " vs ")
}

func ticketFacts(event *codec.TicketEvent) phrases {
	var facts phrases
	facts.add(event.Ticket != "", "%s", event.Ticket)
	facts.add(event.Op != "", "%s", event.Op)
	facts.add(len(event.Players) > 0, "[%s]", words(event.Players))
	facts.add(event.Reason != "", "reason %s", word(event.Reason))
	facts.add(len(event.Queues) > 0, "queues [%s]", words(event.Queues))
	if event.WaitedMS != nil {
		facts = append(facts, waited(*event.WaitedMS, event.WaitedOn))
	}
	facts = append(facts, remaining(event.ETAMS, event.ETAHighMS)...)
	facts.add(event.Error != nil, "%v", event.Error)
	return facts
}

func bandFacts(bands []codec.Band) phrases {
	if len(bands) == 0 {
		return phrases{"no bands"}
	}
	waiting, shortest, longest := 0, bands[0].ETAMS, bands[0].ETAMS
	for _, band := range bands {
		waiting, shortest, longest = waiting+band.Waiting, min(shortest, band.ETAMS), max(longest, band.ETAMS)
	}
	return phrases{fmt.Sprintf("%d waiting, %s to %s by rating", waiting, duration(shortest), duration(longest))}
}
