package model

import (
	"reflect"
	"testing"
)

func TestAnEntryFitsItsSizeClass(t *testing.T) {
	if size := reflect.TypeFor[Entry]().Size(); size > 128 {
		t.Errorf("an entry takes %d bytes; the next size class costs every waiting ticket 16 more", size)
	}
}
