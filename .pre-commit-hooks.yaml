- id: lsc-check
  name: lsc check
  description: Check every LogicScript in the repository. Needs lsc on the PATH.
  entry: lsc check
  language: system
  files: (\.py|(^|/)lsc\.(toml|lock))$
  # A named file is checked even if lsc.toml excludes it, and a change to lsc.toml affects every script.
  pass_filenames: false
