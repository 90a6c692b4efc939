package state

import (
	"slices"
	"testing"
)

// The journal's checksums catch damage first. This is for what gets past them.
func TestDamagedRecordsGiveAnErrorOrAShardThatWorks(t *testing.T) {
	t.Parallel()
	refused, opened := 0, 0
	for seed := range uint64(8) {
		m := newModel(t, seed)
		for step := range 160 {
			m.step()
			m.follow()
			if step < 100 { // so that the journal is a snapshot, and then records
				m.replicate()
			}
		}
		m.restart()
		for range 300 {
			shard := New()
			if _, err := shard.Apply(Version, m.damage(m.journal)); err != nil {
				refused++
				continue
			}
			opened++
			shard.Snapshot().Next(1 << 16)
			leader := shard.Lead(m.config, "next", m.now, silence{})
			for _, later := range []int64{100, 10_000, 2 * orphanRetain.Milliseconds()} {
				leader.Tick(m.now + later)
			}
		}
	}
	if refused == 0 || opened == 0 {
		t.Errorf("%d journals were refused and %d opened", refused, opened)
	}
}

// damage flips a bit, or drops or repeats some bytes.
func (m *model) damage(whole []byte) []byte {
	from := m.random.IntN(len(whole))
	to := min(from+m.random.IntN(60), len(whole))
	switch m.random.IntN(4) {
	case 0:
		return slices.Concat(whole[:from], whole[to:])
	case 1:
		return slices.Concat(whole[:to], whole[from:])
	}
	damaged := slices.Clone(whole)
	damaged[from] ^= 1 << m.random.IntN(8)
	return damaged
}
