package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
)

func allMarks() (all []distro.Marks) {
	for _, distribution := range catalog.All {
		all = append(all, distribution.Marks)
	}
	return all
}

// unsignedMarks returns the marks that apply to any cluster.
func unsignedMarks() []distro.Marks {
	return slices.DeleteFunc(allMarks(), func(marks distro.Marks) bool { return marks.Sign != "" })
}

// signedMarks returns the marks of the distributions that have signed any of these objects.
func signedMarks(items ...unstructured.Unstructured) []distro.Marks {
	return slices.DeleteFunc(allMarks(), func(marks distro.Marks) bool {
		return !slices.ContainsFunc(items, func(item unstructured.Unstructured) bool {
			return marks.Sign != "" && text(item, "metadata", "annotations", marks.Sign) != ""
		})
	})
}

func companions(all []distro.Marks) (kinds []distro.Companion) {
	for _, marks := range all {
		kinds = append(kinds, marks.Companions...)
	}
	return kinds
}

func rosters(all []distro.Marks) (kept []distro.Roster) {
	for _, marks := range all {
		if marks.Roster.Name != "" {
			kept = append(kept, marks.Roster)
		}
	}
	return kept
}

func labels(all []distro.Marks) (selectors []string) {
	for _, marks := range all {
		selectors = append(selectors, marks.Labels...)
	}
	slices.Sort(selectors)
	return slices.Compact(selectors)
}

// hasMember reports whether a Node's labels say that its host has a member. If a distribution has
// signed the Node, only its labels count.
func hasMember(node unstructured.Unstructured) bool {
	marks := signedMarks(node)
	if len(marks) == 0 {
		marks = allMarks()
	}
	return hasAnyLabel(node.GetLabels(), labels(marks))
}

// hasAnyLabel takes each selector as "key" or "key=value".
func hasAnyLabel(labels map[string]string, selectors []string) bool {
	return slices.ContainsFunc(selectors, func(selector string) bool {
		key, want, exact := strings.Cut(selector, "=")
		value, has := labels[key]
		return has && (!exact || value == want)
	})
}

// memberResources returns the resources in which distributions record their members.
func memberResources() (resources []distro.Resource) {
	for _, marks := range allMarks() {
		if marks.Members.Kind != "" {
			resources = append(resources, marks.Members)
		}
	}
	return resources
}

// isOwnLease reports whether a Lease is named like those that a distribution keeps for no one host.
func isOwnLease(name string) bool {
	return anyMarks(func(marks distro.Marks) bool {
		return marks.OwnLeases != "" && strings.HasPrefix(name, marks.OwnLeases)
	})
}

func anyMarks(match func(distro.Marks) bool) bool {
	return slices.ContainsFunc(catalog.All, func(d distro.Distribution) bool { return match(d.Marks) })
}

func resourceOf(r distro.Resource) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
}

func resourceNamed(kind string) schema.GroupVersionResource {
	known := append(memberResources(), distro.Nodes, distro.Leases)
	for _, companion := range companions(allMarks()) {
		known = append(known, companion.Resource)
	}
	for _, resource := range known {
		if resource.Kind == kind {
			return resourceOf(resource)
		}
	}
	return schema.GroupVersionResource{}
}
