package codec

import (
	"strconv"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// scanner walks a MessagePack body without building values. The decoder trusts declared
// lengths and recurses freely, so a body is scanned before it gets there.
type scanner struct {
	data []byte
	at   int
	// stop ends the walk with a fault at the value that reaches this offset.
	stop int
}

// fault is built from the inside out, as the walk unwinds.
type fault struct{ path, cause string }

func checkMessagePack(data []byte) *Error {
	s := scanner{data: data, stop: len(data) + 1}
	if f := s.value(0); f != nil {
		return faultAt(f.path, f.cause)
	}
	if s.at < len(data) {
		return faultAt("", "more bytes follow the MessagePack map")
	}
	return nil
}

// pathAt names the field that a decoder was reading when it had used offset bytes of a sound body.
func pathAt(data []byte, offset int) string {
	s := scanner{data: data, stop: offset}
	return s.value(0).path
}

func (s *scanner) value(depth int) *fault {
	payload, items, isMap, f := s.header()
	if f != nil {
		return f
	}
	if rest := uint64(len(s.data) - s.at); payload > rest || items > rest {
		return &fault{cause: "the MessagePack is cut off, or declares more than it holds"}
	}
	if s.at += int(payload); s.at >= s.stop {
		return &fault{}
	}
	if depth == maxDepth {
		return &fault{cause: "is nested more than " + strconv.Itoa(maxDepth) + " deep"}
	}
	for i := range int(items) {
		if isMap {
			f = s.entry(depth + 1)
		} else if f = s.value(depth + 1); f != nil {
			f.path = "[" + strconv.Itoa(i) + "]" + f.path
		}
		if f != nil {
			return f
		}
	}
	return nil
}

func (s *scanner) entry(depth int) *fault {
	if s.at < len(s.data) && !msgpcode.IsString(s.data[s.at]) {
		return &fault{cause: "has a key that is not text"}
	}
	length, _, _, f := s.header()
	if f != nil || length > uint64(len(s.data)-s.at) {
		return &fault{cause: "the MessagePack is cut off"}
	}
	key := s.data[s.at : s.at+int(length)]
	s.at += len(key)
	if f = s.value(depth); f != nil {
		f.path = "." + string(key) + f.path
	}
	return f
}

// header reads a value's type and says how many bytes or items follow.
func (s *scanner) header() (payload, items uint64, isMap bool, f *fault) {
	if s.at == len(s.data) {
		return 0, 0, false, &fault{cause: "the MessagePack is cut off"}
	}
	code := s.data[s.at]
	s.at++
	switch {
	case msgpcode.IsFixedString(code):
		payload = uint64(code & msgpcode.FixedStrMask)
	case msgpcode.IsFixedNum(code), code == msgpcode.Nil, code == msgpcode.True, code == msgpcode.False:
	case msgpcode.IsFixedMap(code):
		items, isMap = uint64(code&msgpcode.FixedMapMask), true
	case msgpcode.IsFixedArray(code):
		items = uint64(code & msgpcode.FixedArrayMask)
	case code == msgpcode.Uint64 && s.at < len(s.data) && s.data[s.at] >= 0x80:
		f = &fault{cause: "the number is too large"} // the decoder would wrap it to a negative one
	case code >= msgpcode.Uint8 && code <= msgpcode.Int64:
		payload = 1 << ((code - msgpcode.Uint8) % 4)
	case code == msgpcode.Float, code == msgpcode.Double:
		payload = 4 << (code - msgpcode.Float)
	case code >= msgpcode.Str8 && code <= msgpcode.Str32:
		payload = s.length(1 << (code - msgpcode.Str8))
	case code >= msgpcode.Bin8 && code <= msgpcode.Bin32:
		payload = s.length(1 << (code - msgpcode.Bin8))
	case code == msgpcode.Array16, code == msgpcode.Array32:
		items = s.length(2 << (code - msgpcode.Array16))
	case code == msgpcode.Map16, code == msgpcode.Map32:
		items, isMap = s.length(2<<(code-msgpcode.Map16)), true
	default:
		f = &fault{cause: "has a MessagePack extension type; leave out a field that has no value"}
	}
	return payload, items, isMap, f
}

// length reads a big-endian length. One that is cut off reads as more than the body holds.
func (s *scanner) length(width int) uint64 {
	if width > len(s.data)-s.at {
		return uint64(len(s.data))
	}
	var n uint64
	for _, b := range s.data[s.at : s.at+width] {
		n = n<<8 | uint64(b)
	}
	s.at += width
	return n
}

func isArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}
