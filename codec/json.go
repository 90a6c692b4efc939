package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func appendJSON(dst []byte, message any) ([]byte, error) {
	out := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(out)
	*out = *bytes.NewBuffer(dst)
	err := json.MarshalWrite(out, message, json.Deterministic(true))
	dst, *out = out.Bytes(), bytes.Buffer{}
	return dst, err
}

// transcoder turns JSON into MessagePack. One decoder then reads both, so they cannot disagree on what is valid.
type transcoder struct {
	in       bytes.Buffer
	tokens   jsontext.Decoder
	unquoted []byte
	out      []byte
}

var transcoders = sync.Pool{New: func() any { return new(transcoder) }}

var errTooDeep = errors.New("is nested more than " + strconv.Itoa(maxDepth) + " deep")

// transcode's result is valid until the next call. With an error, it is the start of the document.
func (t *transcoder) transcode(document []byte) ([]byte, *Error) {
	t.in, t.out = *bytes.NewBuffer(bytes.TrimPrefix(document, []byte("\ufeff"))), t.out[:0]
	t.tokens.Reset(&t.in, jsontext.AllowDuplicateNames(true))
	if err := t.value(); errors.Is(err, errTooDeep) {
		return t.out, faultAt(fieldPath(t.tokens.StackPointer()), err.Error())
	} else if err != nil {
		return t.out, explainJSON(err)
	}
	if _, err := t.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return t.out, faultAt("", "bad JSON: more follows the object")
	}
	return t.out, nil
}

func (t *transcoder) value() error {
	switch t.tokens.PeekKind() {
	case '{':
		return t.collection(map32, '}', 2)
	case '[':
		return t.collection(array32, ']', 1)
	}
	text, err := t.tokens.ReadValue()
	if err != nil {
		return err
	}
	switch kind := text.Kind(); kind {
	case '"':
		t.unquoted, err = jsontext.AppendUnquote(t.unquoted[:0], text)
		t.out = msgp.AppendStringFromBytes(t.out, t.unquoted)
	case '0':
		number, _ := strconv.ParseFloat(string(text), 64) // 1e999, which is how some libraries write infinity, gives just that
		t.out = msgp.AppendFloat64(t.out, number)
	case 'n':
		t.out = msgp.AppendNil(t.out)
	default:
		t.out = msgp.AppendBool(t.out, kind == 't')
	}
	return err
}

func (t *transcoder) collection(typeByte byte, end jsontext.Kind, valuesPerItem int) error {
	if t.tokens.StackDepth() == maxDepth {
		return errTooDeep
	}
	if _, err := t.tokens.ReadToken(); err != nil {
		return err
	}
	t.out = append(t.out, typeByte, 0, 0, 0, 0)
	lengthAt := len(t.out) - 4
	for length := uint32(1); t.tokens.PeekKind() != end; length++ {
		binary.BigEndian.PutUint32(t.out[lengthAt:], length)
		for range valuesPerItem {
			if err := t.value(); err != nil {
				return err
			}
		}
	}
	_, err := t.tokens.ReadToken()
	return err
}

func explainJSON(err error) *Error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return faultAt("", err.Error())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return faultAt(fieldPath(syntax.JSONPointer), "the JSON is cut off")
	default:
		return faultAt(fieldPath(syntax.JSONPointer), "bad JSON at byte "+strconv.FormatInt(syntax.ByteOffset, 10)+": "+syntax.Err.Error())
	}
}

func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return path.String()
}
