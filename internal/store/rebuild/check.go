package rebuild

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/model/recovering"
)

// check reads a whole database. bbolt's own check and etcd would meet some damage in other goroutines, where a panic
// ends the process, so this walks through it first.
func check(path string) (err error) {
	damage := func(cause string) error { return recovering.Damage("its database is damaged: " + cause) }
	defer survivingFaults()()
	defer recoverInto(&err, damage)
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return damage(err.Error())
	}
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Bucket(schema.Key.Name()) == nil || tx.Bucket(schema.Meta.Name()) == nil {
			return errors.New("it has none of etcd's keys")
		}
		if err := tx.ForEach(walk); err != nil {
			return err
		}
		var first error
		for problem := range tx.Check() {
			first = cmp.Or(first, problem)
		}
		return first
	})
	if err != nil {
		err = damage(err.Error())
	}
	return cmp.Or(err, db.Close())
}

func walk(name []byte, bucket *bbolt.Bucket) error {
	var previous []byte
	return bucket.ForEach(func(key, value []byte) error {
		if bytes.Compare(previous, key) >= 0 || value == nil && bucket.Bucket(key) != nil {
			return fmt.Errorf("the bucket %q is out of order", name)
		}
		if previous = key; !bytes.Equal(name, schema.Key.Name()) {
			return nil
		}
		var pair mvccpb.KeyValue
		revision := mvcc.BytesToRev(key)
		if err := proto.Unmarshal(value, &pair); err != nil {
			return fmt.Errorf("revision %d cannot be read: %w", revision.Main, err)
		}
		return nil
	})
}
