package plan

import "slices"

// multiply makes a search for every combination of the each inputs from the given one on.
func (p *Planner) multiply(s *search, from int) {
	for i := from; i < len(p.form.Inputs); i++ {
		in := p.form.Inputs[i]
		if !in.Kind.each() {
			continue
		}
		d := s.divide(i, in.Kind)
		if in.Kind == EachOption {
			d.menu = p.options(s, i)
			return
		}
		had := map[string]bool{}
		for _, value := range in.List {
			if !had[value] {
				had[value] = true
				p.multiply(p.addPart(d, Setting{Input: i, Value: value}), i+1)
			}
		}
		return
	}
	s.top = true
	p.tops = append(p.tops, s)
	// A lone keyword box often refuses to be left empty, so the seeds come first.
	if i := p.nextSplit(s); s == p.root && i >= 0 && p.form.Inputs[i].Kind == SplitKeyword && len(p.form.Inputs[i].List) > 0 {
		s.skipped = true
		p.advance(s)
		return
	}
	p.run(s)
}

func (p *Planner) multiplyByOptions(s *search, input int, menu *request) {
	d := s.divisions[0]
	for _, o := range menu.options[d.taken:] {
		p.multiply(p.addPart(d, Setting{Input: input, Value: o.Value, Label: o.Label}), input+1)
	}
	d.taken = len(menu.options)
	// A dependent select may have nothing to offer: "Prints" has no subdivisions.
	if len(d.parts) == 0 && menu.doubt == "" {
		part := p.newSearch(d, slices.Clone(s.set))
		p.multiply(part, input+1)
	}
}
