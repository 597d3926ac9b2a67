# Records at numbered addresses, each also kept as a screenshot and a PDF/A.
name: herbarium
urls:
  pattern: https://herbarium.example/sheet/H{n:05} # H00001, H00002, …
  range: 1..5000
  # For a list of addresses, write instead:
  #   file: sheets.xlsx
  #   column: Link
record:
  steps:
    - click: text=Show all details
      optional: true
  fields:
    title: {meta: "og:title", required: true}
    collector: {label: Collected by, as: person, dc: creator}
    date: {label: Collected on, as: date}
    publisher: {value: Example Herbarium}
  images: img.sheet
capture: [screenshot, pdf]
