package codec

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestADecoderDoesNotKeepTheMemoryOfAnOddRequest(t *testing.T) {
	body := binary.BigEndian.AppendUint16([]byte("\x81\xa7players\xdc"), MaxListed)
	body = append(body, bytes.Repeat([]byte{0x80}, MaxListed)...)
	var d Decoder
	if _, err := d.Request(Route{Op: OpJoin}, body); err == nil || cap(d.arena.players) < MaxListed {
		t.Fatalf("got %v, with room for %d players", err, cap(d.arena.players))
	}
	d.Reuse()
	if cap(d.arena.players) > 0 {
		t.Errorf("room for %d players is kept", cap(d.arena.players))
	}
}
