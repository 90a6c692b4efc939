package rule

import (
	"maps"
	"math"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher/internal/model"
)

// This file says what a player's rating and tier, and a party's rating, are in this queue.

// RatingOf returns the rating that a player of a ticket has in this queue, or false if they have none.
func (j *Judge) RatingOf(p *model.Player, ticket map[string][]string) (float64, bool) {
	from := j.Config.RatingFrom
	switch {
	case from == "tier" && !p.NoTier:
		return float64(p.Tier), true
	case from != "" && from != "rating":
		if values := j.attributes.Given(p, ticket, from); len(values) > 0 {
			return oneNumber(values)
		}
		return oneNumber(j.Config.Defaults["rating"])
	case p.NoRating:
		return oneNumber(j.attributes.Given(p, ticket, "rating"))
	}
	return p.Rating, true
}

// WithRating returns a player who has this rating in this queue.
func (j *Judge) WithRating(p model.Player, rating float64) model.Player {
	p.Rating, p.NoRating = rating, false
	if from := j.Config.RatingFrom; from != "" {
		p.Attributes = merged(map[string][]string{from: {attribute.Number(rating)}}, p.Attributes)
	}
	return p
}

// merged returns the attributes of both maps, those of the first coming first. It may be one of the two.
func merged(first, second map[string][]string) map[string][]string {
	switch {
	case len(second) == 0:
		return first
	case len(first) == 0:
		return second
	}
	both := maps.Clone(second)
	maps.Copy(both, first)
	return both
}

// ratingKey names where a player's rating comes from.
func (j *Judge) ratingKey() string {
	if from := j.Config.RatingFrom; from != "" && from != "rating" {
		return "attributes." + from
	}
	return "rating"
}

// ratePlayer gives a party's player the rating and tier that count in this queue.
func (j *Judge) ratePlayer(party *model.Party, i int) error {
	given := &party.Given[i]
	rating, rated := j.RatingOf(given, party.Attributes)
	if !rated && len(j.attributes.Given(given, party.Attributes, j.Config.RatingFrom)) > 0 {
		return model.Errorf(playerKey(i, j.ratingKey()), "must be one number, as it is the rating in this queue")
	}
	if rating != given.Rating || rated == given.NoRating {
		p := editPlayer(party, i)
		p.Rating, p.NoRating = rating, !rated
	}
	if given.NoTier {
		if tier, ok := oneNumber(j.attributes.Given(given, party.Attributes, "tier")); ok && tier == math.Trunc(tier) {
			p := editPlayer(party, i)
			p.Tier, p.NoTier = int(tier), false
		}
	}
	return checkRating(i, j.ratingKey(), rating)
}

func checkRating(player int, key string, rating float64) error {
	if !(math.Abs(rating) <= model.MaxRating) {
		return model.Errorf(playerKey(player, key), "must be a number from %g to %g", -model.MaxRating, model.MaxRating)
	}
	return nil
}

// rateParty sets the one rating that stands for a ticket's players.
func (j *Judge) rateParty(e *model.Entry) {
	p := e.Party
	var ratings model.Spread
	for i := range p.Players {
		p.Sum += p.Players[i].Rating
		ratings.Add(p.Players[i].Rating)
	}
	mean := p.Sum / float64(len(p.Players))
	for i := range p.Players {
		p.Scatter += (p.Players[i].Rating - mean) * (p.Players[i].Rating - mean)
	}
	e.Rating = mean
	if j.Config.PartyRating == Max {
		e.Rating = ratings.High
	}
}
