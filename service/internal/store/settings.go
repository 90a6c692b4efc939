package store

import "github.com/muster/muster/service/internal/coder"

// Configured keeps a copy of the config in force, in an encoding that is its maker's business.
type Configured struct{ Config string }

// Config is that of the last [Configured] record. A journal of format 2 has none.
func (s *Shard) Config() string { return s.config }

func (r *Configured) code(c *coder.Coder, _ *Shard) {
	coder.Text(c, &r.Config)
	c.NoFields()
}

func (*Configured) fits(*Shard) bool { return true }

func (r *Configured) apply(s *Shard) { s.config = r.Config }

// Override is a state that an operator has given a queue. The zero value is none.
type Override struct {
	State, Reason string
	// ConfigState is the config's state at the time. The override ends when that changes.
	ConfigState string
}

// Overridden sets or clears a queue's override.
type Overridden struct {
	Queue *Queue
	Override
}

func (r *Overridden) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.Queue)
	coder.Text(c, &r.State)
	coder.Text(c, &r.Reason)
	coder.Text(c, &r.ConfigState)
	c.NoFields()
}

func (*Overridden) fits(*Shard) bool { return true }

func (r *Overridden) apply(*Shard) { r.Queue.Override = r.Override }
