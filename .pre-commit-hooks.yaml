- id: runwire-generate
  name: runwire generate --check
  description: Fails when generated bindings or docs are stale, missing or left over.
  entry: runwire generate --check
  language: python
  pass_filenames: false
  always_run: true

- id: runwire-lint
  name: runwire lint
  description: Checks the catalogs that `args` names, by default the folder schema.
  entry: runwire lint
  args: [schema]
  language: python
  pass_filenames: false
  files: \.(json|ya?ml)$

- id: runwire-validate
  name: runwire validate
  description: Validates the streams in a commit.
  entry: runwire validate
  language: python
  files: \.(jsonl|ndjson)(\.gz|\.zst)?$
  require_serial: true
