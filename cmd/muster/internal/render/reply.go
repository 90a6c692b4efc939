package render

import (
	"fmt"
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
		return fmt.Sprintf("Expected wait: %s, and at most %s for nine in ten", duration(reply.ETAMS), duration(reply.ETAHighMS))
	case *codec.Game:
		return "Game " + describeGame(reply)
	}
	return fmt.Sprintf("%+v", reply)
}

func describeTicket(ticket *codec.TicketState) string {
	line := phrases{fmt.Sprintf("Ticket %s in %s: %s", ticket.Ticket, ticket.Queue, ticket.State)}
	line.add(len(ticket.Queues) > 0, "queues [%s]", words(ticket.Queues))
	line.add(ticket.Reason != "", "reason %s", word(ticket.Reason))
	line.add(ticket.WaitedMS > 0, "%s", waited(ticket.WaitedMS, ticket.WaitedOn))
	line = append(line, remaining(ticket.ETAMS, ticket.ETAHighMS)...)
	if ticket.WaitingOn != nil {
		line.add(true, "waiting on: %s", oneLine(ticket.WaitingOn.Message))
	}
	lines := []string{line.String()}
	for _, r := range ticket.Ranges {
		gap := "no limit"
		if r.Gap != nil {
			gap = number(*r.Gap)
		}
		lines = append(lines, fmt.Sprintf("  In %s: rating %s, rating gap %s", r.Queue, number(r.Rating), gap))
	}
	if ticket.JoinedAs != nil {
		lines = append(lines, describeTerms(ticket.JoinedAs)...)
	}
	if ticket.Match != nil {
		lines = append(lines, describeMatch(ticket.Match))
	}
	return strings.Join(lines, "\n")
}

func waited(ms int64, on codec.WaitedOn) string {
	var causes phrases
	for _, spent := range on.LongestFirst() {
		causes.add(spent.MS >= shortestShownMS, "%s %s", spent.Code, duration(spent.MS))
	}
	if len(causes) == 0 {
		return "waited " + duration(ms)
	}
	return fmt.Sprintf("waited %s (%s)", duration(ms), causes)
}

func remaining(etaMS, highMS *int64) (facts phrases) {
	if etaMS != nil {
		facts.add(true, "about %s to go", duration(*etaMS))
	}
	if highMS != nil {
		facts.add(true, "likely within %s", duration(*highMS))
	}
	return facts
}

// oneLine is for the service's sentences, which may cite a user's text.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

func describeMatch(match *codec.Match) string {
	headline := append(phrases{fmt.Sprintf("Match %s in %s: %s", match.ID, match.Queue, match.State)}, matchFacts(match)...)
	lines := []string{headline.String()}
	for i, team := range match.Teams {
		line := phrases{fmt.Sprintf("  Team %d", i+1)}
		if team.Name != "" {
			line[0] += " " + word(team.Name)
		}
		if team.Rating != nil && len(team.Players) > 0 {
			line.add(true, "rating %s", number(*team.Rating))
		}
		if team.WinChance != nil {
			line.add(true, "%.0f%% to win", 100**team.WinChance)
		}
		line.add(team.OpenSeats > 0, "%s", count(team.OpenSeats, "open seat"))
		lines = append(lines, append(line, attributeFacts(team.Attributes)...).String())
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
	return fmt.Sprintf("    %s\t%s\t%s\t%s\tticket %s\t%s", word(seat.ID), rating, role, waited(seat.WaitedMS, seat.WaitedOn), seat.Ticket, data)
}

func matchFacts(match *codec.Match) phrases {
	var facts phrases
	facts.add(match.Forced, "forced")
	facts.add(match.Game != "", "for the game %s", match.Game)
	facts.add(match.Region != "", "region %s", word(match.Region))
	facts = append(facts, attributeFacts(match.Attributes)...)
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
	rows := []string{"QUEUE\tSTATE\tWAITING\tPROPOSED\tJOINED\tREQUEUED\tMATCHED\tLEFT\tEXPIRED\tMATCHES\tBACKFILLS\tMEAN WAIT\tDEVIATION\tELSEWHERE"}
	var notes phrases
	for _, c := range queues {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%d",
			c.Queue, c.State, c.Waiting, c.Proposed, c.Joined, c.Requeued, c.Matched, c.Left, c.Expired,
			c.Matches, c.Backfills, duration(int64(c.MeanWaitMS)), number(c.MeanDeviation), c.MatchedElsewhere))
		notes.add(c.StateReason != "", "%s is %s: %s", c.Queue, c.State, word(c.StateReason))
		if c.TargetWaitMS > 0 {
			verb := "aims for"
			if c.MissesTarget {
				verb = "misses"
			}
			notes.add(true, "%s %s its target wait of %s; the latest matches waited %s", c.Queue, verb, duration(c.TargetWaitMS), duration(c.RecentWaitMS))
		}
	}
	return strings.Join(append([]string{table(rows)}, notes...), "\n")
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
