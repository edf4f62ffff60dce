package op

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/raft"
)

// DecodeStrictly reads a JSON object into a struct. It refuses what encoding/json lets through:
// a field that is unknown, in the wrong case, given twice, or null. Each error names the field.
func DecodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return errors.New("the input is not a JSON object")
	}
	names, value := fieldNames(reflect.TypeFor[T]()), reflect.ValueOf(into).Elem()
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		index := slices.Index(names, name)
		if index < 0 {
			return unknownField(name, names)
		}
		if seen[name] {
			return fmt.Errorf("field %q is given twice", name)
		}
		seen[name] = true
		if err := decodeField(decoder, value.Field(index)); err != nil {
			return fmt.Errorf("field %q: %w", name, plainly(err))
		}
	}
	return nil
}

// decodeField refuses what a script's unset variable turns into, since that would drop a pin or a dry run.
func decodeField(decoder *json.Decoder, field reflect.Value) error {
	var raw json.RawMessage
	switch err := decoder.Decode(&raw); {
	case err != nil:
		return err
	case string(raw) == "null":
		return &json.UnmarshalTypeError{Value: "null", Type: field.Type()}
	case string(raw) == `""` && field.Type() == reflect.TypeFor[raft.ID]():
		return errors.New("it is empty; leave it out to pin no member")
	}
	if err := json.Unmarshal(raw, field.Addr().Interface()); err != nil {
		return err
	}
	if field.Type() == reflect.TypeFor[[]raft.ID]() && field.Len() == 0 {
		return errors.New("it is empty; leave it out to pin no members")
	}
	return nil
}

// fieldNames returns the JSON name of each field, in order.
func fieldNames(structure reflect.Type) []string {
	names := make([]string, structure.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(structure.Field(i).Tag.Get("json"), ",")
	}
	return names
}

func unknownField(name string, known []string) error {
	bare := strings.NewReplacer("_", "", "-", "", " ", "").Replace(name)
	for _, meant := range known {
		if strings.EqualFold(bare, meant) {
			return fmt.Errorf("unknown field %.80q; it is spelt %q", name, meant)
		}
	}
	return fmt.Errorf("unknown field %.80q; the fields are %s", name, strings.Join(known, ", "))
}

// plainly words a type error without Go's names for things.
func plainly(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := "a string in quotes"
	switch mismatch.Type.Kind() {
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "a list"
	}
	return fmt.Errorf("want %s, got a JSON %s", want, mismatch.Value)
}
