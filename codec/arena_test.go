package codec

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"testing"
	"weak"
)

func TestADecoderDoesNotKeepTheMemoryOfAnOddRequest(t *testing.T) {
	body := binary.BigEndian.AppendUint16([]byte("\x81\xa7players\xdc"), MaxListed)
	body = append(body, bytes.Repeat([]byte{0x80}, MaxListed)...)
	var d Decoder
	request, err := d.Request(Route{Op: OpJoin}, body)
	players := request.Body.(*Join).Players
	if err == nil || len(players) != MaxListed {
		t.Fatalf("got %v, with %d players", err, len(players))
	}
	room := weak.Make(&players[0])
	d.Reuse()
	runtime.GC()
	if room.Value() != nil {
		t.Errorf("room for %d players is kept", MaxListed)
	}
	runtime.KeepAlive(&d)
}
