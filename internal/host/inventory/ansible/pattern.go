package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pattern is what the likes of cp[01:03].example.org:2222 stand for.
type pattern struct {
	names []string
	port  string
}

var (
	// An IPv6 address needs brackets to have a port.
	bracketsAndPort = regexp.MustCompile(`^\[(.+)\]:(\d+)$`)
	nameAndPort     = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):(\d+)$`)
)

func parsePattern(text string) (p pattern, err error) {
	if err := checkName("host", text); err != nil {
		return p, err
	}
	if strings.Contains(text, ":") {
		for _, form := range []*regexp.Regexp{bracketsAndPort, nameAndPort} {
			if parts := form.FindStringSubmatch(text); parts != nil {
				text, p.port = parts[1], parts[2]
				break
			}
		}
	}
	p.names = []string{""}
	for rest := text; rest != ""; {
		head, inside, opened := strings.Cut(rest, "[")
		values := []string{""}
		if rest = ""; opened {
			var closed bool
			if inside, rest, closed = strings.Cut(inside, "]"); !closed {
				return p, fmt.Errorf("the range in %.80q has no closing bracket", text)
			}
			if values, err = expandRange(inside, MaxHosts/len(p.names)); err != nil {
				return p, fmt.Errorf("the range in %.80q %w", text, err)
			}
		}
		longer := make([]string, 0, len(p.names)*len(values))
		for _, name := range p.names {
			for _, value := range values {
				longer = append(longer, name+head+value)
			}
		}
		p.names = longer
	}
	return p, nil
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var (
	numberRange = regexp.MustCompile(`^(\d{0,9}):(\d{1,9})(?::(\d{1,9}))?$`)
	letterRange = regexp.MustCompile(`^([a-zA-Z]):([a-zA-Z])(?::(\d{1,9}))?$`)
)

// expandRange returns the values of first:last or first:last:step. It counts them before it makes any.
func expandRange(text string, most int) (values []string, err error) {
	var first, last int
	var spell func(int) string
	bounds := numberRange.FindStringSubmatch(text)
	if bounds != nil {
		first, _ = strconv.Atoi(cmp.Or(bounds[1], "0"))
		last, _ = strconv.Atoi(bounds[2])
		spell = strconv.Itoa
		if width := len(bounds[1]); width > 1 && bounds[1][0] == '0' {
			if width != len(bounds[2]) {
				return nil, errors.New("starts with a zero, so both of its ends need the same number of digits")
			}
			spell = func(n int) string { return fmt.Sprintf("%0*d", width, n) }
		}
	} else if bounds = letterRange.FindStringSubmatch(text); bounds != nil {
		first, last = strings.Index(letters, bounds[1]), strings.Index(letters, bounds[2])
		spell = func(n int) string { return letters[n : n+1] }
	} else {
		return nil, errors.New("is not like [1:3], [01:12], [a:c] or [1:9:2]")
	}
	step, _ := strconv.Atoi(cmp.Or(bounds[3], "1"))
	switch {
	case step == 0:
		return nil, errors.New("has a step of zero")
	case first > last:
		return nil, errors.New("ends before it starts")
	case (last-first)/step >= most:
		return nil, fmt.Errorf("stands for more than the limit of %d hosts", MaxHosts)
	}
	for n := first; n <= last; n += step {
		values = append(values, spell(n))
	}
	return values, nil
}
