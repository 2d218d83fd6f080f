- id: council
  name: council
  description: Put the staged changes before a council, when `council trigger` says that they need one.
  entry: council review --staged --if-triggered --if-changed --quick
  language: python
  pass_filenames: false
  require_serial: true
  stages: [pre-commit]
