# A members' archive with a list that grows as it scrolls, and details in a dialog.
#   DREDGE_SECRET_PASSWORD=… dredge harvest examples/sign-in.yaml --var user=registrar
name: society-archive
start: https://archive.example/catalogue
session:
  steps:
    - set: {field: label=User name, value: "${user}"}
    - set: {field: label=Password, value: "${secret.PASSWORD}"}
    - click: text=Sign in
  expired: form.sign-in # Seeing this, dredge signs in again.
  max: 1 # The site allows one session for an account.
search:
  total: .count
results:
  item: .card
  open: button.details
  close: dialog button.close
  scroll: true
record:
  id: reference
  fields:
    reference: {select: dialog, label: Reference, required: true}
    title: dialog h2
    description: dialog .summary
  files: dialog a.download
