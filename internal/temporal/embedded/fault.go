package embedded

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"syscall"

	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/unseat/unseat/internal/model/reason"
)

// neededSpace is several times what a run adds to a store and its write-ahead log.
const neededSpace = 32 << 20

// SQLite's words for what no retry can cure. The server passes them on only as text.
var (
	damaged    = regexp.MustCompile(`database disk image is malformed|file is not a database|no such table: \w+`)
	unwritable = regexp.MustCompile(`database or disk is full|disk I/O error|attempt to write a readonly database`)
)

// CheckSpace refuses a store whose disk may fill up during a run.
func (s *Store) CheckSpace() error {
	if facts := s.facts(reason.StoreUnwritable, ""); facts.Fault == reason.StoreFull {
		return reason.Of(facts)
	}
	return nil
}

// Broken says what is wrong with the store, once a read or a write has failed for good. From then on every call of
// its clients fails at once, where the server would retry in silence.
func (s *Store) Broken() (reason.StoreBroken, bool) {
	if why, broken := errors.AsType[*reason.Reason](context.Cause(s.sound)); broken {
		return why.Facts.(reason.StoreBroken), true
	}
	return reason.StoreBroken{}, false
}

// notice marks the store as broken, if the error is SQLite's and says so.
func (s *Store) notice(err error) {
	if words := damaged.FindString(err.Error()); words != "" {
		s.markBroken(reason.Of(s.facts(reason.StoreDamaged, "SQLite says: "+words)))
	} else if words := unwritable.FindString(err.Error()); words != "" {
		s.markBroken(reason.Of(s.facts(reason.StoreUnwritable, "SQLite says: "+words)))
	}
}

// whyUnopened returns the reason behind an error from opening the store, or nil if it has none.
func (s *Store) whyUnopened(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EROFS) {
		return reason.Of(s.facts(reason.StoreUnwritable, err.Error()))
	}
	s.notice(err)
	return context.Cause(s.sound)
}

// facts tells a full disk from other faults of writing by its free space, since SQLite does not always.
func (s *Store) facts(fault reason.StoreFault, text string) reason.StoreBroken {
	facts := reason.StoreBroken{Dir: s.dir, Fault: fault, Error: text, Needed: neededSpace}
	free, known := freeSpace(s.dir)
	if facts.Free = free; known && free < neededSpace && fault == reason.StoreUnwritable {
		facts.Fault = reason.StoreFull
	}
	return facts
}

// freeSpace asks the nearest folder that exists. Some file systems have no size to report.
func freeSpace(dir string) (bytes uint64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	if parent := filepath.Dir(dir); errors.Is(err, syscall.ENOENT) && parent != dir {
		return freeSpace(parent)
	}
	return disk.Bavail * uint64(disk.Bsize), err == nil && disk.Blocks > 0
}

// failOnceBroken ends the calls of the store's clients, with a code that they do not retry.
func (s *Store) failOnceBroken(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
	options ...grpc.CallOption,
) error {
	err := s.sound.Err()
	if err == nil {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.sound, cancel)()
		if err = invoke(ctx, method, request, reply, conn, options...); err == nil {
			return nil
		}
		s.notice(err) // the server may be another process's, whose log we do not hear
	}
	if s.sound.Err() != nil {
		return status.Errorf(codes.FailedPrecondition, "store %s cannot be used", s.dir)
	}
	return err
}

// errorListener hands each error that the server logs to a function.
type errorListener func(error)

func (errorListener) Enabled(level zapcore.Level) bool    { return level >= zapcore.ErrorLevel }
func (l errorListener) With([]zapcore.Field) zapcore.Core { return l }
func (errorListener) Sync() error                         { return nil }

func (l errorListener) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if l.Enabled(entry.Level) {
		return checked.AddCore(entry, l)
	}
	return checked
}

func (l errorListener) Write(_ zapcore.Entry, fields []zapcore.Field) error {
	for _, field := range fields {
		if err, isError := field.Interface.(error); isError {
			l(err)
		}
	}
	return nil
}
