package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// diagnosis gathers the doctor's problems, each with those that follow from it.
type diagnosis struct {
	inquiry
	causes []cause
}

// cause is a problem that accounts for whatever else is found on the hosts that it names.
type cause struct {
	reason.ProblemWithEffects
	hosts netname.Names
}

// report adds a problem, which accounts for the hosts that have any of these names, addresses or keys.
func (d *diagnosis) report(problem reason.Problem, hosts ...string) {
	d.causes = append(d.causes, cause{reason.ProblemWithEffects{Cause: problem}, netname.NamesOf(hosts...)})
}

// addEffect adds a problem to the first that accounts for its host, and reports false if none does.
func (d *diagnosis) addEffect(host netname.Names, effect reason.Problem) bool {
	i := slices.IndexFunc(d.causes, func(c cause) bool { return c.hosts.Meets(host) })
	if i >= 0 {
		d.causes[i].Effects = append(d.causes[i].Effects, effect)
	}
	return i >= 0
}

func (d *diagnosis) reportUnlessEffect(host netname.Names, problem reason.Problem) {
	if !d.addEffect(host, problem) {
		d.report(problem)
	}
}

func (d *diagnosis) problems() (problems []reason.Problem) {
	for _, c := range d.causes {
		if len(c.Effects) == 0 {
			problems = append(problems, c.Cause)
		} else {
			problems = append(problems, c.ProblemWithEffects)
		}
	}
	return problems
}

func namesOfHost(host hostinfo.Host) netname.Names {
	return host.Names().With(host.Listing.Addresses()...).With(host.Listing.Hostname)
}

// unreachedKeys returns the keys of the controllers among hosts that did not answer.
func unreachedKeys(hosts []hostinfo.Host) (keys netname.Names) {
	for _, host := range hosts {
		if !host.Reached() && !host.Listing.Worker {
			keys = keys.With(host.Key)
		}
	}
	return keys
}

// unreachedEntries is unreachedKeys of the hosts that have one of a row's names or addresses.
func (d *diagnosis) unreachedEntries(row observed.Row) netname.Names {
	names := row.Addresses().With(row.Names()...)
	return unreachedKeys(lists.Filter(d.hosts, func(host hostinfo.Host) bool { return namesOfHost(host).Meets(names) }))
}
