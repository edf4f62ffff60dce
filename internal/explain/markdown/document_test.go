package markdown

import "testing"

func TestTextStaysTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		`cp3 (member c3), at 10.0.0.3: "kube-system/dns"`: `cp3 (member c3), at 10.0.0.3: "kube-system/dns"`,
		"![x](http://example.org/x.png)":                  "`![x](http://example.org/x.png)`",
		"see https://example.org or WWW.example.org":      "see `https://example.org` or `WWW.example.org`",
		"ops@example.org <img src=x> &amp;":               "`ops@example.org` `<img` `src=x>` `&amp;`",
		"a\n\n# b\n---\n*c* _d_ ~e~ |f|":                  "a `#` b `---` `*c*` `_d_` `~e~` `|f|`",
		"`a` ``":                                          "``` `a` ``` ``` `` ```",
		"a\\ b\u202ec\x1b":                                "`a\\` `b\ufffdc\ufffd`",
	} {
		if got := prose("%s", text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAnEarlierReleaseHasItsCommandsGuessed(t *testing.T) {
	const text = "unseat members\nunseat doctor"
	for want, commands := range map[string][]string{
		"`unseat members`\n\n`unseat doctor`": nil,
		"unseat members\n\n`unseat doctor`":   {"unseat doctor"},
		"unseat members\n\nunseat doctor":     {},
	} {
		var d document
		if d.advice(text, commands); d.String() != want {
			t.Errorf("with %q: got %q, want %q", commands, d.String(), want)
		}
	}
}
