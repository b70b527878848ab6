from webdelta.cli import program

raise SystemExit(program())
