package service

import (
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// outgoing holds encoded replies, notices and plain events until they may be sent.
type outgoing struct {
	*Service
	messages []message
	bodies   []byte
}

type message struct {
	subject string
	header  nats.Header
	// end is where its body ends in outgoing.bodies, and the next one's starts.
	end int
}

// eventHeaders are shared by all events, and never changed.
var eventHeaders = map[codec.Format]nats.Header{
	codec.MessagePack: {"Content-Type": {codec.MessagePack.ContentType()}},
	codec.JSON:        {"Content-Type": {codec.JSON.ContentType()}},
}

func (s *Service) newOutgoing() outgoing { return outgoing{Service: s} }

// encode appends a message to dst. Every string was checked on its way in, so a failure is a fault in Muster.
func (s *Service) encode(dst []byte, format codec.Format, message any) []byte {
	encoded, err := format.Append(dst, message)
	if err != nil {
		s.log.Error("cannot encode a message", "cause", err)
		return dst
	}
	return encoded
}

func (m *outgoing) add(subject string, header nats.Header, bodies []byte) {
	m.bodies = bodies
	m.messages = append(m.messages, message{subject, header, len(bodies)})
}

func (m *outgoing) addReply(r caller, reply codec.Reply, refusal *codec.Error) {
	if refusal == nil {
		bodies := m.encode(m.bodies, r.format, reply)
		const alwaysFits = 16 << 10 // spares the connection's lock
		if size := len(bodies) - len(m.bodies); size <= alwaysFits || size <= int(m.nc.MaxPayload()) {
			m.add(r.reply, nil, bodies)
			return
		}
		refusal = codec.Errorf(codec.TooLarge, "the request took effect, but its reply outgrows a NATS message; ask for less at a time")
	}
	m.add(r.reply, refusal.Header(), m.encode(m.bodies, r.format, &codec.Refusal{Error: refusal}))
}

func (m *outgoing) addEvent(event codec.Event) {
	format := m.options.Events
	m.add(m.options.Prefix.Event(event.Topic()), eventHeaders[format], m.encode(m.bodies, format, event))
}

func (m *outgoing) addNotice(player string, state *codec.TicketState) {
	format := m.options.Events
	m.add(m.options.Prefix.Notify(player), eventHeaders[format], m.encode(m.bodies, format, state))
}

// send publishes all the messages. A message that is lost is made good by its caller's retry or status call.
func (m *outgoing) send() {
	start := 0
	for _, next := range m.messages {
		msg := nats.Msg{Subject: next.subject, Header: next.header, Data: m.bodies[start:next.end]}
		if err := m.nc.PublishMsg(&msg); err != nil {
			m.log.Debug("cannot send", "subject", next.subject, "cause", err)
		}
		start = next.end
	}
	clear(m.messages)
	m.messages, m.bodies = m.messages[:0], m.bodies[:0]
	if cap(m.bodies) > maxOpenBytes {
		m.bodies = nil
	}
}
