package charts_test

import (
	"fmt"
	"html"

	"github.com/muster/muster/web/charts"
)

func ExampleChart_HTML() {
	waits := charts.Chart{
		Kind:   charts.Bars,
		Title:  "Wait by role",
		Y:      charts.Axis{Unit: charts.Seconds},
		Labels: []string{"mid", "support"},
		Series: []charts.Series{{Name: "mean", Values: []*float64{new(41.0), new(6.5)}}},
	}
	element, err := waits.HTML()
	fmt.Println(html.UnescapeString(string(element)), err)
	// Output:
	// <div class="chart" data-chart="{"kind":"bars","title":"Wait by role","x":{},"y":{"unit":"seconds"},"series":[{"name":"mean","values":[41,6.5]}],"labels":["mid","support"]}"></div> <nil>
}
