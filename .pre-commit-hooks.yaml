- id: ehp-scan
  name: ehp-scan
  description: Finds the requests that can hold Node's event loop or worker pool
  entry: ehp-scan
  language: node
  # A change in one file can open a path through others, so the whole project is scanned.
  pass_filenames: false
  files: '\.[cm]?[jt]sx?$|(^|/)(package|ehp-scan\.config)\.json$'
