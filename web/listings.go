package web

import (
	"math"
	"slices"

	"github.com/muster/muster/codec"
)

// truncatedHeader is set on a listing that leaves players out.
const truncatedHeader = "Muster-Truncated"

// listing is a call that shows up to so many waiting and matched players, earliest first.
func listing[T any](waiting, matched codec.Whole, show func(*codec.Listing) []T) queryCall {
	return func(q query) (any, error) {
		shared, err := q.backend.inspect(q.ctx, q.queue, &codec.Inspect{Waiting: waiting, Matched: matched, Held: true})
		if err != nil {
			return nil, err
		}
		list := *shared.Listing
		if waiting > 0 && int64(len(list.Waiting)) < list.Counts.LivePlayers || matched > 0 && int64(len(list.Matches)) < list.Counts.HeldMatches {
			q.header.Set(truncatedHeader, "true")
		}
		list.Matches = slices.Clone(list.Matches)
		slices.Reverse(list.Matches)
		return show(&list), nil
	}
}

func seatsOf(match *codec.Match) []codec.Seat {
	var seats []codec.Seat
	for _, team := range match.Teams {
		seats = append(seats, team.Players...)
	}
	return seats
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func matchIDs(match *codec.Match) []string {
	return each(seatsOf(match), func(seat codec.Seat) string { return seat.ID })
}

func playerIDs(list *codec.Listing) []string {
	return each(playerDistribution(list), func(player placedPlayer) string { return player.ID })
}

func groupPlayerIDs(list *codec.Listing) [][]string {
	return each(list.Matches, func(match codec.MatchEvent) []string { return matchIDs(&match.Match) })
}

func bandWaits(list *codec.Listing) []float64 {
	return each(list.Bands, func(band codec.Band) float64 { return seconds(band.ETAMS) })
}

// playerDetail has whole numbers, since that API's own types decode nothing else.
type playerDetail struct {
	ID       string `json:"id"`
	JoinTime int64  `json:"join_time"`
	Score    int64  `json:"score"`
}

// detailOf describes a player whose wait ended agoMS before the listing.
func detailOf(seat codec.Seat, agoMS int64) playerDetail {
	detail := playerDetail{ID: seat.ID, JoinTime: int64(math.Round(seconds(-agoMS - seat.WaitedMS)))}
	if seat.Rating != nil {
		detail.Score = int64(math.Round(*seat.Rating))
	}
	return detail
}

func groupPlayerDetails(list *codec.Listing) [][]playerDetail {
	return each(list.Matches, func(match codec.MatchEvent) []playerDetail {
		return each(seatsOf(&match.Match), func(seat codec.Seat) playerDetail { return detailOf(seat, list.AtMS-match.AtMS) })
	})
}

type placedPlayer struct {
	playerDetail
	GroupIndex int `json:"group_index"`
}

const noGroup = -1

func playerDistribution(list *codec.Listing) []placedPlayer {
	var players []placedPlayer
	for group, match := range list.Matches {
		for _, seat := range seatsOf(&match.Match) {
			if !seat.Released {
				players = append(players, placedPlayer{detailOf(seat, list.AtMS-match.AtMS), group})
			}
		}
	}
	for _, seat := range list.Waiting {
		players = append(players, placedPlayer{detailOf(seat, 0), noGroup})
	}
	return players
}
