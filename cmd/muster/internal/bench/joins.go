package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/muster/muster/cmd/muster/internal/demo"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

const (
	sampleSize = 1 << 14
	// idMark is where a request's number goes in each of its ids.
	idMark = "########"
)

// sample returns tickets such as the queue's players would send, under marked ids.
func sample(queue string) ([]*codec.Join, error) {
	endless, err := demo.Tickets(queue, config.Builtin().Queues[queue].Rules)
	if err != nil {
		return nil, err
	}
	tickets := make([]*codec.Join, 0, sampleSize)
	for ticket := range endless {
		ticket.Ticket = "t" + idMark
		for i := range ticket.Players {
			ticket.Players[i].ID = "p" + idMark + strconv.Itoa(i)
		}
		tickets = append(tickets, ticket)
		if len(tickets) == sampleSize {
			break
		}
	}
	return tickets, nil
}

// stamped cycles through requests that are encoded beforehand, and writes only a new number into each.
func stamped(templates [][]byte) source {
	marks := make([][]int, len(templates))
	for i, template := range templates {
		for at := 0; bytes.Contains(template[at:], []byte(idMark)); at += len(idMark) {
			at += bytes.Index(template[at:], []byte(idMark))
			marks[i] = append(marks[i], at)
		}
	}
	return func(dst []byte, n uint64) []byte {
		i := n % uint64(len(templates))
		dst = append(dst, templates[i]...)
		var number [len(idMark) / 2]byte
		binary.BigEndian.PutUint32(number[:], uint32(n))
		for _, at := range marks[i] {
			hex.Encode(dst[at:], number[:])
		}
		return dst
	}
}

func encodeAll[B codec.Body](format codec.Format, bodies []B) (encoded [][]byte, err error) {
	encoded = make([][]byte, len(bodies))
	for i, body := range bodies {
		encoded[i], err = format.Append(nil, body)
		if err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

func joins(queue string, format codec.Format) (source, error) {
	tickets, err := sample(queue)
	templates, encodeErr := encodeAll(format, tickets)
	return stamped(templates), cmp.Or(err, encodeErr)
}

func once(requests [][]byte) source {
	return func(dst []byte, n uint64) []byte {
		if n >= uint64(len(requests)) {
			return nil
		}
		return append(dst, requests[n]...)
	}
}

// loners makes solo tickets whose ratings are too far from any other for a built-in queue to match them.
func (r *rig) loners(count int) []*codec.Join {
	const lowestRating, spacing = 1e6, 1e3
	tickets := make([]*codec.Join, count)
	for i := range tickets {
		number := r.lastID.Add(1)
		id := "loner" + strconv.FormatUint(number, 10)
		tickets[i] = &codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: new(lowestRating + spacing*float64(number))}}}
	}
	return tickets
}

// enqueue joins the tickets, as the preparation for a measurement.
func (r *rig) enqueue(ctx context.Context, queue string, tickets []*codec.Join) error {
	requests, err := encodeAll(codec.MessagePack, tickets)
	if err != nil {
		return err
	}
	_, counts, err := exhaust(ctx, overNATS(r.nc, r.prefix.Request(queue, codec.OpJoin), manyInFlight, once(requests)))
	if err == nil && counts.refused.Load() > 0 {
		return fmt.Errorf("the queue could not be filled%s", counts.note())
	}
	return err
}
