package cli

import (
	"strings"
	"testing"
)

func TestALongListIsCutShortOnlyOnAScreenAndIfItCanBeHadAgain(t *testing.T) {
	for _, tt := range []struct {
		items           int
		onScreen, brief bool
		want            string
	}{
		{40, true, true, strings.Repeat("item\n", 40)},
		{7000, true, true, strings.Repeat("item\n", 10) + "  and 6,990 more; to see all, pipe this into less\n"},
		{7000, false, true, strings.Repeat("item\n", 7000)},
		{7000, true, false, strings.Repeat("item\n", 7000)},
	} {
		got := render(func(p *Page) {
			if tt.brief {
				p.Brief()
			}
			List(p, make([]int, tt.items), func(int) { p.Line("item") })
		}, tt.onScreen)
		if string(got) != tt.want {
			t.Errorf("%d items, on a screen %v, brief %v: got %.200q", tt.items, tt.onScreen, tt.brief, got)
		}
	}
}
