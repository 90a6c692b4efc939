package codec

// SetState opens, pauses or drains a queue at once. The reply is its [Counts].
// It holds until it is set again, or the config's state changes.
type SetState struct {
	// State is one of [QueueOpen], [QueuePaused] and [QueueDraining].
	State string `json:"state"`
	// Reason is shown in stats, and to the players who wait or are refused.
	Reason string `json:"reason,omitzero"`
}

// A paused queue takes joins but forms no match. A draining one matches but refuses joins.
const (
	QueueOpen     = "open"
	QueuePaused   = "paused"
	QueueDraining = "draining"
)

// Op implements [Body].
func (*SetState) Op() Op { return OpSetState }

// Validate implements [Body].
func (s *SetState) Validate() *Error {
	if s.State != QueueOpen && s.State != QueuePaused && s.State != QueueDraining {
		return Errorf(Invalid, "state: must be %s, %s or %s, not %.64q", QueueOpen, QueuePaused, QueueDraining, s.State)
	}
	return checkText("reason", s.Reason)
}
