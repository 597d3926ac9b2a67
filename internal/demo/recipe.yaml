# A recipe tells dredge how a visitor uses a site: what to put in the form,
# how to turn the pages, and what to copy from each object's page.
# Words such as "#type" and ".card" are CSS selectors, which name parts of a page.

name: demo                  # the collection's name in your store
start: ${site}/             # the page with the search form; "site" is the museum's address

search:
  cap: 36                   # the site shows no more hits than this, so dredge narrows any search that has more:
  inputs:
    - {field: "#type", split: option}               # by each choice in the "Type of object" menu,
    - {from: "#from", to: "#to", split: 1500..2030} # then by years,
    - {field: "#number", split: prefix}             # and, for undated works, by how their number starts
  submit: "#go"             # the Search button
  total: "#total"           # where the site says how many works a search found
  expect: "#size"           # and how many it holds in all, so that dredge can tell if any are missing

results:
  item: .card               # one work in the list of results
  open: a                   # the link to its own page
  next: a[rel=next]         # the link to the next page of results
  empty: "#nothing"         # shown when a search finds nothing

record:
  id: number                # the field that tells one work from another
  fields:
    title: h1
    # "label" takes the value that the page shows beside those words.
    number: {label: Object number, required: true}
    maker: {label: Maker, dc: creator}
    date: {label: Date, as: date}                    # "as" also works out the years
    type: {label: Type}
    medium: {label: Medium}
    dimensions: {label: Dimensions, as: dimensions}  # and here the millimetres
    subjects: {select: .subjects a, all: true, dc: subject}
  images: img.artwork       # saved at the largest size that the site offers
