package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed sql/statements.sql
var statementsFile string

var statements = func() map[string]string {
	named := map[string]string{}
	for _, block := range strings.Split(statementsFile, "-- name: ")[1:] {
		name, text, _ := strings.Cut(block, "\n")
		named[strings.TrimSpace(name)] = strings.TrimSpace(text)
	}
	return named
}()

// A conn runs named statements, each prepared once, for one goroutine at a time.
// After an error it does nothing until the transaction ends, so that an
// operation need not check each step: none of it is committed.
//
// Statements take no context, because the driver starts a goroutine for each one that does.
type conn struct {
	raw      *sql.Conn
	prepared map[string]*sql.Stmt
	err      error
}

func newConn(ctx context.Context, db *sql.DB) (*conn, error) {
	raw, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{raw: raw, prepared: map[string]*sql.Stmt{}}, nil
}

// ready returns the named statement, or nil after an error.
func (c *conn) ready(name string) *sql.Stmt {
	if c.err != nil {
		return nil
	}
	if s := c.prepared[name]; s != nil {
		return s
	}
	text, ok := statements[name]
	if !ok {
		c.err = fmt.Errorf("no statement is named %q", name)
		return nil
	}
	s, err := c.raw.PrepareContext(context.Background(), text)
	if c.err = err; err != nil {
		return nil
	}
	c.prepared[name] = s
	return s
}

// script runs SQL that is not worth keeping prepared.
func (c *conn) script(text string) {
	if c.err == nil {
		_, c.err = c.raw.ExecContext(context.Background(), text)
	}
}

// exec returns the number of rows that the statement changed.
func (c *conn) exec(name string, args ...any) int {
	s := c.ready(name)
	if s == nil {
		return 0
	}
	result, err := s.Exec(args...)
	if c.err = err; err != nil {
		return 0
	}
	n, err := result.RowsAffected()
	c.err = err
	return int(n)
}

// each scans every row into the same variables, and calls found after each.
func (c *conn) each(name string, args, into []any, found func()) {
	s := c.ready(name)
	if s == nil {
		return
	}
	rows, err := s.Query(args...)
	if c.err = err; err != nil {
		return
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(into...); err == nil {
			found()
		}
	}
	c.err = errors.Join(err, rows.Err(), rows.Close())
}

// one scans a statement's only row, and reports whether there is one.
func (c *conn) one(name string, args []any, into ...any) (found bool) {
	c.each(name, args, into, func() { found = true })
	return found && c.err == nil
}

// texts returns a statement's only column.
func (c *conn) texts(name string, args ...any) (list []string) {
	var text string
	c.each(name, args, []any{&text}, func() { list = append(list, text) })
	return list
}

// end commits the transaction, or rolls it back and returns its first error.
func (c *conn) end() error {
	c.exec("commit")
	err := c.err
	if err != nil {
		c.err = nil
		c.exec("rollback") // fails where SQLite has already rolled back
		c.err = nil
	}
	return err
}

func (c *conn) close() error {
	var err error
	for _, s := range c.prepared {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, c.raw.Close())
}
