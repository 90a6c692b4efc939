package simulate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestAHistogramReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{
		"rating,count\n1000,30\n1100,10\n1300,10\n",
		"rating,count\r1000,30\r1100,10\r1300,10\r",
		"\ufeff\r\nRating; Count\r\n1300; 10\r\n;\r\n1000;30\r\n1100;10",
		"count\tnote\trating\n30\ta, b\t1000.0\n10\t\t1100\n0\t\t1200\n10.0\t\t1300\n",
		"\"from\",\"to\",\"count\"\n1000,1100,30\n1100,1200,10\n1300,1400,10\n",
		"sep=;\nrating;count\n1000,0;30\n1100,0;10\n1300,0;10\n",
		"Rating, count and share, \"EU\"\nSeason,4\n\nMMR,player_count\n1000,30\n1100,10\n1300,10\nTotal,50\nExported on 1 May 2026,\n",
		"Min rating|Max rating|Number of players\n1 000|1 100|3 000\n1 100|1 200|1 000\n1 300|1 400|1 000\n",
		"bucket,players\n1000-1100,\"3,000\"\n1100 to 1200,\"1,000\"\n1300–1400,\"1,000\"\n",
	} {
		h, err := ReadHistogram("h.csv", strings.NewReader(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		for share, want := range map[float64]float64{0: 1000, 0.3: 1050, 0.7: 1150, 0.9: 1350, 1: 1400} {
			if got := h.quantile(share); math.Abs(got-want) > 1e-6 {
				t.Errorf("%q: quantile %v is %v, want %v", text, share, got, want)
			}
		}
	}
}

func TestAHistogramsColumnsCanBeNamed(t *testing.T) {
	h, err := HistogramColumns{Rating: "wertung", Count: "Spieler"}.Read("h.csv", strings.NewReader("Spieler;Wertung\n1;10\n3;20\n"))
	if err != nil || h.quantile(0.25) != 20 {
		t.Errorf("%v, error %v", h, err)
	}
}

func TestAHistogramErrorNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"rating,count\n":                  "h.csv: the histogram counts no players",
		"1000,5\n":                        "h.csv: no row names the columns",
		"rating,count,count\n":            `could be in ["count" "count"]; choose with --count-column`,
		"level,count\n1,2\n":              `line 1: the columns are ["level" "count"]; say with --column`,
		"rank;rating\n1;2900\n2;2850\n":   "use --ratings instead",
		"id,white_elo,black_elo\nx,1,2\n": "use --ratings instead",
		"rating,count\n1000,1,234\n":      "line 2: the row has 3 values",
		"rating,count\n1000\n":            `line 2: the count "" must be a whole number`,
		"rating;count\n1000;1.234\n":      `line 2: the count "1.234" must be a whole number`,
		"rating;count\n1,500;3\n":         `line 2: the rating "1,500" may be whole or a fraction`,
		"rating,count\n1,1\n2000+,1\n":    `line 3: the rating "2000+" must be a number`,
		"rating,count\nNaN,1\n":           `line 2: the rating "NaN"`,
		"rating,count\n1,1\n1,1\n":        "line 3: the bin at 1 overlaps the one on line 2",
		"from,to,count\n0,10,1\n5,20,1\n": "line 3: the bin at 5 overlaps",
		"from,to,count\n10,0,1\n":         "before its start",
	} {
		_, err := ReadHistogram("h.csv", strings.NewReader(text))
		wantError(t, err, want)
	}
}

func TestRatingsReadTheSameHoweverTheyAreSaved(t *testing.T) {
	for text, columns := range map[string][]string{
		"rating\n1500.5\n980\n2100\n":                                                               nil,
		"Rating export\nrating\n1500.5\n980\n2100\n":                                                nil,
		"rank;rating\r\n1;2.100\r\n2;1.500,5\r\n3;980\r\n":                                          nil,
		"Ladder,,\n,name,playerMMR\n0,elo,N/A\n1,b,\"1,500.5\"\n2,c,980\n3,d,2100\nTotal,,4580.5\n": nil,
		"elo\telo_change\n1500.5\t-3\nelo\telo_change\n980\t4\n2.1e3\t0\n":                          nil,
		"rating,game_count,peak_rating\n1500.5,3,1\n980,4,2\n2100,1,3\n":                            nil,
		"id,white_rating,black_rating\ng1,1500.5,980\ng2,?,2100\n":                                  {"white_rating", "Black_Rating"},
		"points,count\n1500.5,7\n980,7\n2100,7\n":                                                   {"points"},
	} {
		sample, err := ReadRatings("r.csv", strings.NewReader(text), columns...)
		if err != nil || !slices.Equal(sample.sorted, []float64{980, 1500.5, 2100}) || sample.quantile(0.5) != 1500.5 || sample.quantile(1) != 2100 {
			t.Errorf("%q: %v, error %v", text, sample, err)
		}
	}
}

func TestRatingsAreReadPastThePreview(t *testing.T) {
	text := []byte("rank;rating\r")
	rows := 0
	for ; len(text) < 2*previewBytes; rows++ {
		text = fmt.Appendf(text, "%d;%d\r", rows, rows%3000)
	}
	if sample, err := ReadRatings("r.csv", strings.NewReader(string(text))); err != nil || len(sample.sorted) != rows {
		t.Errorf("%v, want %d; error %v", sample, rows, err)
	}
}

func TestARatingsErrorNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"Games\nid,white_elo,black_elo\nx,1,2\n": `r.csv: line 2: the columns are ["id" "white_elo" "black_elo"], and the ratings could be in ["white_elo" "black_elo"]; choose with --column`,
		"name,points\nana,3\n":                   `the columns are ["name" "points"]; say with --column`,
		"rating,players\n1000,30\n":              "use --histogram",
		"name,rating\nana,gold\n":                `there is no rating in ["rating"]`,
		"name;rating\nana;1.500\n":               `line 2: the rating "1.500" may be whole or a fraction`,
		"name;rating\nana;24,5\nbob;25.5\n":      `line 3: the rating "25.5" must be a number like the others`,
		"name,rating\nana,1500\n\"bob,1600\n":    "line 3",
	} {
		_, err := ReadRatings("r.csv", strings.NewReader(text))
		wantError(t, err, want)
	}
	_, err := ReadRatings("r.csv", strings.NewReader("name,rating\nana,1\n"), "mmr")
	wantError(t, err, `--column "mmr" is none of the columns ["name" "rating"]`)
}
