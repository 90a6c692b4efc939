package codec_test

import (
	"strconv"
	"testing"

	"github.com/muster/muster/codec"
)

func eachFormat(b *testing.B, name string, message any, work func(codec.Format, []byte) error) {
	b.Helper()
	for _, format := range []codec.Format{codec.MessagePack, codec.JSON} {
		b.Run(name+"/"+format.String(), func(b *testing.B) {
			data, err := format.Append(nil, message)
			b.ReportAllocs()
			for b.Loop() {
				if err != nil {
					b.Fatal(err)
				}
				err = work(format, data)
			}
		})
	}
}

// BenchmarkMessages covers what one join costs the service and its client.
func BenchmarkMessages(b *testing.B) {
	join := &codec.Join{Ticket: "t-12345678", Players: []codec.Player{{ID: "p-12345678", Rating: new(1512.0)}}}
	state := &codec.TicketState{Ticket: "t-12345678", Queue: "royale", State: codec.Queued, ETAMS: new(int64(1200))}
	match := &codec.MatchEvent{Event: codec.MatchFormed, Match: codec.Match{ID: "m-1", Queue: "royale", Teams: []codec.Team{{Rating: new(1.5)}}}}
	for i := range 25 {
		match.Teams[0].Players = append(match.Teams[0].Players, codec.Seat{ID: strconv.Itoa(i), Ticket: join.Ticket, Rating: new(1512.0)})
	}

	for name, message := range map[string]any{"encode join": join, "encode state": state, "encode match of 25": match} {
		eachFormat(b, name, message, func(format codec.Format, data []byte) error {
			_, err := format.Append(data[:0], message)
			return err
		})
	}
	var decoder codec.Decoder
	eachFormat(b, "decode join", join, func(_ codec.Format, data []byte) error {
		decoder.Reuse()
		if _, refusal := decoder.Request(codec.Route{Op: codec.OpJoin}, data); refusal != nil {
			return refusal
		}
		return nil
	})
	eachFormat(b, "decode state", state, func(_ codec.Format, data []byte) error { return codec.Unmarshal(data, new(codec.TicketState)) })
}
