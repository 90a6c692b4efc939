package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/muster/muster/codec"
)

func describeReply(reply codec.Reply) string {
	switch reply := reply.(type) {
	case *codec.TicketState:
		return describeTicket(reply)
	case *codec.Match:
		return describeMatch(reply)
	case *codec.Removal:
		return "Removed " + count(reply.Removed, "player")
	case *codec.Estimate:
		return "Expected wait: " + duration(reply.ETAMS)
	case *codec.Game:
		return "Game " + describeGame(reply)
	}
	return fmt.Sprintf("%+v", reply)
}

func describeTicket(ticket *codec.TicketState) string {
	line := phrases{fmt.Sprintf("Ticket %s in %s: %s", ticket.Ticket, ticket.Queue, ticket.State)}
	line.add(ticket.Reason != "", "reason %s", word(ticket.Reason))
	line.add(ticket.WaitedMS > 0, "waited %s", duration(ticket.WaitedMS))
	if ticket.ETAMS != nil {
		line.add(true, "about %s to go", duration(*ticket.ETAMS))
	}
	if ticket.WaitingOn != nil {
		line.add(true, "waiting on: %s", oneLine(ticket.WaitingOn.Message))
	}
	if ticket.Match != nil {
		return line.String() + "\n" + describeMatch(ticket.Match)
	}
	return line.String()
}

// oneLine is for the service's sentences, which may cite a user's text.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

func describeMatch(match *codec.Match) string {
	headline := append(phrases{fmt.Sprintf("Match %s in %s: %s", match.ID, match.Queue, match.State)}, matchFacts(match)...)
	lines := []string{headline.String()}
	for i, team := range match.Teams {
		line := phrases{fmt.Sprintf("  Team %d", i+1)}
		if team.Rating != nil {
			line.add(true, "rating %s", number(*team.Rating))
		}
		if team.WinChance != nil {
			line.add(true, "%.0f%% to win", 100**team.WinChance)
		}
		lines = append(lines, line.String())
		for _, seat := range team.Players {
			lines = append(lines, seatRow(seat))
		}
	}
	return table(lines)
}

func seatRow(seat codec.Seat) string {
	var rating, role, data string
	if seat.Rating != nil {
		rating = number(*seat.Rating)
	}
	if seat.Role != "" {
		role = word(seat.Role)
	}
	if seat.Data != "" {
		data = "data " + word(seat.Data)
	}
	return fmt.Sprintf("    %s\t%s\t%s\twaited %s\tticket %s\t%s", word(seat.ID), rating, role, duration(seat.WaitedMS), seat.Ticket, data)
}

func matchFacts(match *codec.Match) phrases {
	var facts phrases
	facts.add(match.Forced, "forced")
	facts.add(match.Game != "", "for the game %s", match.Game)
	facts.add(match.Region != "", "region %s", word(match.Region))
	for _, name := range slices.Sorted(maps.Keys(match.Attributes)) {
		facts.add(true, "%s [%s]", word(name), words(match.Attributes[name]))
	}
	facts.add(match.Connection != "", "server %s", word(match.Connection))
	facts.add(match.State == codec.StateProposed, "answer by %s", clock(match.DeadlineMS))
	facts.add(match.Reason != "", "reason %s", word(match.Reason))
	list := func(label string, players []string) { facts.add(len(players) > 0, "%s [%s]", label, words(players)) }
	list("accepted", match.Accepted)
	list("declined", match.Declined)
	list("silent", match.Silent)
	list("dropped", match.Dropped)
	list("requeued", match.Requeued)
	return facts
}

func describeGame(game *codec.Game) string {
	line := phrases{fmt.Sprintf("%s in %s: %s", game.ID, game.Queue, game.State)}
	line.add(true, "revision %d, %s", game.Revision, count(game.OpenSeats, "open seat"))
	line.add(len(game.Reserved) > 0, "reserved for [%s]", words(game.Reserved))
	line.add(game.DeadlineMS > 0, "until %s", clock(game.DeadlineMS))
	return line.String()
}

func countsTable(queues []*codec.Counts) string {
	rows := []string{"QUEUE\tSTATE\tWAITING\tPROPOSED\tJOINED\tREQUEUED\tMATCHED\tLEFT\tEXPIRED\tMATCHES\tBACKFILLS\tMEAN WAIT\tDEVIATION"}
	for _, c := range queues {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s",
			c.Queue, c.State, c.Waiting, c.Proposed, c.Joined, c.Requeued, c.Matched, c.Left, c.Expired,
			c.Matches, c.Backfills, duration(int64(c.MeanWaitMS)), number(c.MeanDeviation)))
	}
	return table(rows)
}

func table(rows []string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = columns.Write([]byte(strings.Join(rows, "\n"))) // a Builder cannot fail
	_ = columns.Flush()
	rows = strings.Split(text.String(), "\n")
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return strings.Join(rows, "\n")
}
