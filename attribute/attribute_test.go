package attribute_test

import (
	"math"
	"testing"

	"github.com/muster/muster/attribute"
)

func TestNumbersComeBackAndSortAfterText(t *testing.T) {
	previous := "żółw"
	for _, x := range []float64{-1e15, -2.5, -1e-300, 0, 1e-300, 7, 10, 1e15} {
		value := attribute.Number(x)
		if got, ok := attribute.AsNumber(value); !ok || got != x {
			t.Errorf("%v came back as %v, %v", x, got, ok)
		}
		if value <= previous {
			t.Errorf("%v sorts before %s", x, attribute.Format(previous))
		}
		previous = value
	}
	if attribute.Number(math.Copysign(0, -1)) != attribute.Number(0) {
		t.Error("-0 is not 0")
	}
}

func TestTextIsNoNumber(t *testing.T) {
	for _, text := range []string{"", "7", "123456789"} {
		if _, ok := attribute.AsNumber(text); ok || attribute.Format(text) != text {
			t.Errorf("%q did not stay text", text)
		}
	}
	if got := attribute.Format(attribute.Number(1500.5)); got != "1500.5" {
		t.Errorf("got %s", got)
	}
}
