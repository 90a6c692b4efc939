package longpoll

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Measure reports the calls that a listener holds.
func Measure(registerer prometheus.Registerer, listener string, held func() int) {
	promauto.With(registerer).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "muster_long_polls", Help: "Status calls that are held now, by listener: backends or players.",
		ConstLabels: prometheus.Labels{"listener": listener},
	}, func() float64 { return float64(held()) })
}
