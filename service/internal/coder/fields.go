package coder

import (
	"encoding/binary"
	"slices"
)

// Fields codes the optional part of a value. Each field that is present takes its tag, its length
// and its bytes, and a zero ends them. A reader skips the tags that it does not know.
//
//	f := c.Fields()
//	if f.Has(1, t.Note != "") {
//		coder.Text(c, &t.Note)
//	}
//	f.End()
//
// Tags start at 1 and must be asked for in rising order. A released tag never gets another meaning.
type Fields struct {
	c *Coder
	// open is set while a field is being coded. A writer's began at start, and a reader's is followed by rest.
	open  bool
	start int
	rest  []byte
}

// Fields starts a value's optional part.
func (c *Coder) Fields() Fields { return Fields{c: c} }

// Has reports whether the caller must now code the field. A writer says whether it is present; a reader finds out.
func (f *Fields) Has(tag byte, present bool) bool {
	f.close()
	switch c := f.c; {
	case c.reading:
		f.open = f.seek(int(tag))
	case present:
		c.Data = append(c.Data, tag, 0)
		f.open, f.start = true, len(c.Data)
	}
	return f.open
}

// Flag is [Fields.Has] for a field whose presence is kept in a flag, which a reader sets. It need have no bytes.
func (f *Fields) Flag(tag byte, flag *bool) bool {
	has := f.Has(tag, *flag)
	if f.c.reading {
		*flag = has
	}
	return has
}

// End must follow the last field.
func (f *Fields) End() {
	const pastAllTags = 256
	f.close()
	c := f.c
	if !c.reading {
		c.Data = append(c.Data, 0)
		return
	}
	f.seek(pastAllTags)
	switch {
	case c.Oldest():
	case len(c.Data) == 0:
		c.Fail(errCutOff)
	default:
		c.Data = c.Data[1:]
	}
}

// seek skips lower tags, and narrows the Coder to the field if it is there.
func (f *Fields) seek(tag int) bool {
	c := f.c
	for !c.Oldest() && len(c.Data) > 0 && c.Data[0] != 0 && int(c.Data[0]) <= tag {
		found := int(c.Data[0]) == tag
		c.Data = c.Data[1:]
		var field []byte
		Bytes(c, &field)
		if found {
			c.Data, f.rest = field, c.Data
			return true
		}
	}
	return false
}

func (f *Fields) close() {
	if f.open {
		f.closeOpen()
	}
}

func (f *Fields) closeOpen() {
	switch c := f.c; {
	case c.err != nil:
	case c.reading:
		c.Data = f.rest
	default: // Has left one byte for the length, which is nearly always enough.
		var room [binary.MaxVarintLen64]byte
		length := binary.AppendVarint(room[:0], int64(len(c.Data)-f.start))
		c.Data[f.start-1] = length[0]
		if len(length) > 1 {
			c.Data = slices.Insert(c.Data, f.start, length[1:]...)
		}
	}
	f.open = false
}

// NoFields codes the optional part of a value that has no such fields yet.
func (c *Coder) NoFields() {
	f := c.Fields()
	f.End()
}
