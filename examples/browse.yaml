# A site with no form: an A to Z leads to artists, and each artist to a list of works.
name: print-room
start: https://prints.example/artists/
render: never # The pages are plain HTML, so Chrome is not needed.
browse:
  - nav.letters a
  - ul.artists a
results:
  item: table.works tbody tr
  open: a
  next: text=Next page
record:
  id: number
  fields:
    number: {from: url, match: '/works/(\d+)'}
    title: h1
    # The list shows the technique; the work's own page does not.
    technique: {from: result, select: td.technique}
    makers:
      select: .maker
      all: true
      fields: {name: .name, role: .role}
  images: a.full-size
