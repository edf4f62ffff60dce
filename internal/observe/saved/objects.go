package saved

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/raft"
)

// objectSet holds each object once, in the order in which they came.
type objectSet struct {
	objects []unstructured.Unstructured
	index   map[string]int
}

var kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

// knownKind returns the proper spelling of a kind that bears on membership, and else nothing.
func knownKind(kind string) string {
	for _, known := range []string{"EtcdMember", "Node", "ControlNode", "Lease"} {
		if strings.EqualFold(kind, known) {
			return known
		}
	}
	return ""
}

// addObjects adds the items of a list. Those of the API's own lists, such as a NodeList, have no kind of their own.
func (s *objectSet) addObjects(items []any, listKind string) error {
	var useful bool
	for i, item := range items {
		fields, _ := item.(map[string]any)
		kind := cmp.Or(textOf(field(fields, "kind")), listKind)
		if fields == nil || !kindName.MatchString(kind) {
			return fmt.Errorf("item %d of its list is not a Kubernetes object; %s", i+1, accepted)
		}
		if kind = knownKind(kind); kind == "" {
			continue
		}
		object := unstructured.Unstructured{Object: typed("", fields).(map[string]any)}
		object.SetKind(kind)
		if err := s.addObject(object); err != nil {
			return err
		}
		useful = true
	}
	if len(items) > 0 && !useful {
		return errors.New("its list holds no EtcdMember, Node, ControlNode or Lease")
	}
	return nil
}

func (s *objectSet) addObject(object unstructured.Unstructured) error {
	if object.GetName() == "" {
		return fmt.Errorf("it holds a %s without metadata.name", object.GetKind())
	}
	if tooLong([]string{object.GetNamespace(), object.GetName()}) {
		return fmt.Errorf("it holds a %s with a name of over %d bytes", object.GetKind(), maxName)
	}
	name := k8s.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}.String()
	if id, _, _ := unstructured.NestedString(object.Object, "status", "memberID"); id != "" {
		if _, err := raft.ParseID(id); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if at, twice := s.index[name]; twice {
		if !reflect.DeepEqual(s.objects[at], object) {
			return fmt.Errorf("%s is given twice, and differs; give only one", name)
		}
		return nil
	}
	if s.index == nil {
		s.index = map[string]int{}
	}
	s.index[name] = len(s.objects)
	s.objects = append(s.objects, object)
	return nil
}

// typed gives each value the type that the API has for it, whatever quotes it has lost or gained: a
// member ID of digits alone is no number. All fields that we read are strings, but for two.
func typed(key string, value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for key, inner := range value {
			value[key] = typed(key, inner)
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = typed("", item)
		}
		return value
	}
	text := textOf(value)
	switch key {
	case "leave", "unschedulable":
		return isTrue(value)
	case "status", "type":
		for _, word := range []string{"True", "False", "Unknown", "Ready", "Joined", "InternalIP"} {
			if strings.EqualFold(text, word) {
				return word
			}
		}
	}
	return text
}
