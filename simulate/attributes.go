package simulate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

// Values says how often a generated attribute has each value.
type Values struct {
	// Shares holds each value's share of the players. Write a number with [attribute.Number].
	Shares map[string]float64
	// Without Shares, the values are the whole numbers from Min to Max, equally common.
	Min, Max int
	// MostInParty bounds how many players of one party have a value: a party of four holds no killer.
	MostInParty map[string]int
}

// UnmarshalText reads shares such as "pc:3,console:2", equal shares such as "red,blue", or a range such as "1..50".
func (v *Values) UnmarshalText(text []byte) error {
	if from, to, isRange := strings.Cut(string(text), ".."); isRange {
		low, lowErr := strconv.ParseInt(from, 10, 32)
		high, highErr := strconv.ParseInt(to, 10, 32)
		if lowErr != nil || highErr != nil {
			return fmt.Errorf("%q must be a range of whole numbers, such as 1..50", text)
		}
		*v = Values{Min: int(low), Max: int(high)}
		return nil
	}
	*v = Values{Shares: map[string]float64{}}
	for item := range strings.SplitSeq(string(text), ",") {
		value, shareText, hasShare := strings.Cut(item, ":")
		if !hasShare {
			shareText = "1"
		}
		share, err := strconv.ParseFloat(shareText, 64)
		if err != nil || value == "" {
			return fmt.Errorf("%q must be a value and its share, such as pc:3", item)
		}
		if number, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(number) <= maxRating {
			value = attribute.Number(number)
		}
		v.Shares[value] += share
	}
	return nil
}

func (v Values) String() string {
	const mostListed = 6
	if len(v.Shares) == 0 {
		return fmt.Sprintf("%d to %d", v.Min, v.Max)
	}
	if len(v.Shares) > mostListed {
		return fmt.Sprintf("%d values", len(v.Shares))
	}
	ordered := inOrder(v.Shares)
	parts := make([]string, len(ordered.names))
	for i, value := range ordered.names {
		parts[i] = formatShare(ordered.shares[i]/sum(ordered.shares)) + " " + plain(attribute.Format(value))
	}
	return strings.Join(parts, ", ")
}

func checkValues(attributes map[string]Values) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		values := attributes[name]
		if values.Max < values.Min {
			faults = append(faults, fmt.Errorf("attribute %s: the range ends before it starts", name))
		}
		faults = append(faults, checkShares("attribute "+name, slices.Collect(maps.Values(values.Shares))))
	}
	return errors.Join(faults...)
}

// drawnAttribute is an attribute's [Values] in a fixed order, so that runs repeat.
type drawnAttribute struct {
	name string
	Values
	ordered namedShares
}

func inDrawingOrder(attributes map[string]Values) (ordered []drawnAttribute) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		ordered = append(ordered, drawnAttribute{name, attributes[name], inOrder(attributes[name].Shares)})
	}
	return ordered
}

// sharesAfter are for one more player of a party whose other members have taken their values.
func (a drawnAttribute) sharesAfter(taken map[string]int) []float64 {
	shares := slices.Clone(a.ordered.shares)
	for i, value := range a.ordered.names {
		if most, bounded := a.MostInParty[value]; bounded && taken[value] >= most {
			shares[i] = 0
		}
	}
	return shares
}

// sharesForParty are for a whole party. A value that large parties cannot have is that much commoner
// in the small ones, so that it keeps its share of all players.
func (a drawnAttribute) sharesForParty(size int, parties []float64) []float64 {
	playersUpTo := func(most int) (players float64) {
		for i, share := range parties[:min(most, len(parties))] {
			players += float64(i+1) * share
		}
		return players
	}
	total := sum(a.ordered.shares)
	bounded, unbounded := make([]float64, len(a.ordered.names)), make([]float64, len(a.ordered.names))
	for i, value := range a.ordered.names {
		share := a.ordered.shares[i] / total
		if most, has := a.MostInParty[value]; !has || most >= len(parties) {
			unbounded[i] = share
		} else if size <= most {
			bounded[i] = share * playersUpTo(len(parties)) / playersUpTo(most)
		}
	}
	rest := max(0, 1-sum(bounded)) / sum(unbounded)
	for i, share := range unbounded {
		if share > 0 {
			bounded[i] = rest * share
		}
	}
	return bounded
}

func (g *generator) draw(a drawnAttribute, shares []float64) string {
	if len(a.Shares) == 0 {
		return attribute.Number(float64(a.Min + g.random.IntN(a.Max-a.Min+1)))
	}
	if sum(shares) == 0 { // the queue will refuse the party, and say why
		shares = a.ordered.shares
	}
	return a.ordered.names[g.pick(shares)]
}

func (g *generator) addAttributes(join *codec.Join) {
	for _, name := range g.countedAttributes {
		setAttribute(&join.Attributes, name, strconv.Itoa(1+g.random.IntN(g.Attributes[name])))
	}
	for _, a := range g.ticketAttributes {
		setAttribute(&join.Attributes, a.name, g.draw(a, a.sharesForParty(len(join.Players), g.Parties)))
	}
	for _, a := range g.playerAttributes {
		taken := map[string]int{}
		for i := range join.Players {
			value := g.draw(a, a.sharesAfter(taken))
			taken[value]++
			setAttribute(&join.Players[i].Attributes, a.name, value)
		}
	}
	for _, name := range g.RatingAttributes {
		for i, player := range join.Players {
			setAttribute(&join.Players[i].Attributes, name, attribute.Number(*player.Rating))
		}
	}
}

func setAttribute(attributes *codec.Attributes, name, value string) {
	if *attributes == nil {
		*attributes = codec.Attributes{}
	}
	(*attributes)[name] = []string{value}
}

// addTerms gives some tickets terms of their own.
func (g *generator) addTerms(join *codec.Join) {
	if g.happens(g.NoFill) {
		join.Fill = new(false)
	}
	for i, name := range g.requireSame.names {
		if g.happens(g.requireSame.shares[i]) {
			join.Require = append(join.Require, codec.Requirement{Attribute: name, In: join.Attributes[name]})
		}
	}
	if g.happens(g.OwnRangeShare) {
		rating := *join.Players[0].Rating
		join.Require = append(join.Require, codec.Requirement{Attribute: "rating", Min: new(rating - g.OwnRange), Max: new(rating + g.OwnRange)})
	}
}
