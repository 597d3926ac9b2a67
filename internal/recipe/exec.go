package recipe

import (
	"go.yaml.in/yaml/v4"

	"github.com/dredgehq/dredge/extractors"
)

// command reads a program and its arguments. One text is refused, since no shell is there to split it.
func (p *parser) command(e entry) []string {
	if !e.present() {
		return nil
	}
	if !e.is(yaml.SequenceNode) || len(e.value.Content) == 0 {
		p.failf(e.value, `"exec" takes a list of a program and its arguments, as in [python3, clean.py]`)
		return nil
	}
	items := p.list(e)
	program, _ := p.word(items[0])
	command := []string{program}
	for _, item := range items[1:] {
		argument, _ := p.exact(item, expansion{})
		command = append(command, string(argument))
	}
	return command
}

// Programs returns the programs that the record's fields go through.
func (r Record) Programs() []string { return programs(r.Fields) }

func programs(fields []extractors.Field) (all []string) {
	for _, f := range fields {
		if len(f.Exec) > 0 {
			all = append(all, f.Exec[0])
		}
		all = append(all, programs(f.Fields)...)
	}
	return all
}
