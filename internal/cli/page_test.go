package cli

import (
	"strings"
	"testing"
)

func TestALongListIsCutShortOnAScreenOnly(t *testing.T) {
	for _, tt := range []struct {
		items    int
		onScreen bool
		want     string
	}{
		{40, true, strings.Repeat("item\n", 40)},
		{7000, true, strings.Repeat("item\n", 10) + "  and 6,990 more; to see all, pipe this into less\n"},
		{7000, false, strings.Repeat("item\n", 7000)},
	} {
		got := render(func(p *Page) { List(p, make([]int, tt.items), func(int) { p.Line("item") }) }, tt.onScreen)
		if string(got) != tt.want {
			t.Errorf("%d items, on a screen %v: got %.200q", tt.items, tt.onScreen, got)
		}
	}
}
