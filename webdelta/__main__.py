from webdelta.cli import main

raise SystemExit(main())
